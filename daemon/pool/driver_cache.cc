#include "daemon/pool/driver_cache.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "daemon/log/log.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

struct CachedBuild {
  fs::file_time_type used = fs::file_time_type::min();
  int64_t size_bytes = 0;
};

// PoCL keeps each build in a folder two levels down, and touches a file there on each use. Loose
// files at the top are what killed workers left behind.
std::map<fs::path, CachedBuild> FindBuilds(const fs::path& root) {
  std::map<fs::path, CachedBuild> builds;
  for (auto file = fs::recursive_directory_iterator(root); file != fs::end(file); ++file) {
    if (!file->is_regular_file()) continue;
    fs::path owner = file->path();
    for (int depth = file.depth(); depth > 1; --depth) owner = owner.parent_path();
    CachedBuild& build = builds[owner];
    build.used = std::max(build.used, file->last_write_time());
    build.size_bytes += static_cast<int64_t>(file->file_size());
  }
  return builds;
}

}  // namespace

std::vector<std::string> WorkerEnvironment(const fs::path& folder, int64_t limit_bytes) {
  std::map<std::string, std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  for (const auto& [name, driver] :
       {std::pair("POCL_CACHE_DIR", "pocl"), std::pair("CUDA_CACHE_PATH", "nvidia"),
        std::pair("NEO_CACHE_DIR", "intel")}) {
    std::error_code ignored;
    if (variables.try_emplace(name, folder / driver).second) {
      fs::create_directories(folder / driver, ignored);
    }
  }
  variables.try_emplace("CUDA_CACHE_MAXSIZE", absl::StrCat(limit_bytes));
  variables.try_emplace("NEO_CACHE_MAX_SIZE", absl::StrCat(limit_bytes));
  // A worker has one queue. With NVIDIA's default of eight channels, sixteen workers take 2.3 s to
  // open a GPU, and with one 0.9 s.
  variables.try_emplace("CUDA_DEVICE_MAX_CONNECTIONS", "1");
  variables["POCL_KERNEL_CACHE"] = "1";
  variables["CUDA_CACHE_DISABLE"] = "0";
  variables["NEO_CACHE_PERSISTENT"] = "1";

  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [name, value] : variables) environment.push_back(absl::StrCat(name, "=", value));
  return environment;
}

void TrimDriverCache(const fs::path& folder, int64_t limit_bytes) try {
  if (!fs::exists(folder / "pocl")) return;
  const std::map<fs::path, CachedBuild> found = FindBuilds(folder / "pocl");
  std::vector<std::pair<fs::path, CachedBuild>> builds(found.begin(), found.end());
  std::ranges::sort(builds, std::greater(), [](const auto& build) { return build.second.used; });
  int64_t total_bytes = 0;
  for (const auto& [path, build] : builds) {
    total_bytes += build.size_bytes;
    if (total_bytes > limit_bytes) fs::remove_all(path);
  }
} catch (const fs::filesystem_error& error) {
  Log(Severity::kWarning, "cache_not_trimmed", {{"cause", error.what()}});
}

}  // namespace hone
