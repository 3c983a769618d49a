#include "daemon/pool/driver_cache.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/log.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

struct CachedBuild {
  fs::file_time_type used = fs::file_time_type::min();
  int64_t size_bytes = 0;
};

// PoCL keeps each build in a folder two levels down, and touches a file there on each use. Loose
// files at the top are what killed workers left behind. Other drivers keep each in a file.
void FindBuilds(const fs::path& root, std::map<fs::path, CachedBuild>& builds) {
  if (!fs::exists(root)) return;
  for (auto file = fs::recursive_directory_iterator(root); file != fs::end(file); ++file) {
    if (!file->is_regular_file()) continue;
    fs::path owner = file->path();
    for (int depth = file.depth(); depth > 1 && root.filename() == "pocl"; --depth) {
      owner = owner.parent_path();
    }
    CachedBuild& build = builds[owner];
    build.used = std::max(build.used, file->last_write_time());
    build.size_bytes += static_cast<int64_t>(file->file_size());
  }
}

}  // namespace

std::vector<fs::path> SetUpDriverCaches(const fs::path& folder, int64_t limit_bytes,
                                        Variables& variables) {
  // Other drivers keep their caches under these. TMPDIR is emptied of what killed workers left.
  variables["HOME"] = variables["XDG_CACHE_HOME"] = folder / "other";
  variables["TMPDIR"] = folder / "tmp";
  std::error_code ignored;
  fs::remove_all(folder / "tmp", ignored);
  std::vector<fs::path> caches = {folder / "other", folder / "tmp"};
  for (const auto& [name, driver] :
       {std::pair("POCL_CACHE_DIR", "pocl"), std::pair("CUDA_CACHE_PATH", "nvidia"),
        std::pair("NEO_CACHE_DIR", "intel")}) {
    std::string& place = variables[name];
    place = place.empty() ? folder / driver : fs::absolute(place, ignored);
    caches.emplace_back(place);
  }
  for (const fs::path& cache : caches) fs::create_directories(cache, ignored);
  variables["cl_cache_dir"] = variables["NEO_CACHE_DIR"];  // For Intel's older drivers.
  variables.try_emplace("CUDA_CACHE_MAXSIZE", absl::StrCat(limit_bytes));
  variables.try_emplace("NEO_CACHE_MAX_SIZE", absl::StrCat(limit_bytes));
  variables["POCL_KERNEL_CACHE"] = "1";
  variables["CUDA_CACHE_DISABLE"] = "0";
  variables["NEO_CACHE_PERSISTENT"] = "1";
  return caches;
}

void TrimDriverCache(const fs::path& folder, int64_t limit_bytes, std::chrono::seconds spared) try {
  std::map<fs::path, CachedBuild> found;
  for (const char* driver : {"pocl", "intel", "other"}) FindBuilds(folder / driver, found);
  const fs::file_time_type newest = fs::file_time_type::clock::now() - spared;
  std::vector<std::pair<fs::path, CachedBuild>> builds(found.begin(), found.end());
  std::ranges::sort(builds, std::greater(), [](const auto& build) { return build.second.used; });
  int64_t total_bytes = 0;
  for (const auto& [path, build] : builds) {
    total_bytes += build.size_bytes;
    if (total_bytes > limit_bytes && build.used <= newest) fs::remove_all(path);
  }
} catch (const fs::filesystem_error& error) {
  Log(Severity::kWarning, "cache_not_trimmed", {{"cause", error.what()}});
}

}  // namespace hone
