#include "core/base/nvrtc_search.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace hone {
namespace {

using PathList = std::vector<std::filesystem::path>;

PathList PathsIn(const char* variable) {
  const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  const std::vector<std::string> parts =
      absl::StrSplit(value != nullptr ? value : "", ':', absl::SkipEmpty());
  return {parts.begin(), parts.end()};
}

// The folder's entries whose names start so, with the highest version first.
PathList EntriesOf(const std::filesystem::path& folder, const std::string& start) {
  PathList found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); entry != end(entry);
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with(start)) found.push_back(entry->path());
  }
  std::ranges::sort(
      found, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return found;
}

// In a wheel, Hone's programs and libraries lie two folders below the other packages.
std::filesystem::path OwnPackagesFolder() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&OwnPackagesFolder), &own);
  const bool is_library = own.dli_fname != nullptr && std::strstr(own.dli_fname, ".so") != nullptr;
  std::error_code ignored;
  return std::filesystem::canonical(is_library ? own.dli_fname : "/proc/self/exe", ignored)
      .parent_path()
      .parent_path()
      .parent_path();
}

PathList UsualLibraryFolders() {
  PathList packages = {OwnPackagesFolder()};
  PathList prefixes;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    for (const std::filesystem::path& prefix : PathsIn(variable)) {
      prefixes.push_back(prefix);
      for (const auto& python : EntriesOf(prefix / "lib", "python3"))
        packages.push_back(python / "site-packages");
    }
  }
  prefixes.insert(prefixes.end(), {"/usr/local/cuda", "/opt/cuda"});
  std::ranges::copy(EntriesOf("/usr/local", "cuda-"), std::back_inserter(prefixes));

  PathList folders;
  for (const std::filesystem::path& each : packages) {
    // From CUDA 13 on the wheels share a folder, such as cu13. Before, NVRTC has cuda_nvrtc.
    for (const auto& wheel : EntriesOf(each / "nvidia", "cu")) folders.push_back(wheel / "lib");
  }
  for (const std::filesystem::path& prefix : prefixes)
    folders.insert(folders.end(), {prefix / "lib64", prefix / "lib"});
  std::ranges::copy(PathsIn("LD_LIBRARY_PATH"), std::back_inserter(folders));
  folders.insert(folders.end(), {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"});
  return folders;
}

PathList HeaderFoldersBeside(const std::filesystem::path& library_folder) {
  const std::filesystem::path prefix = library_folder.parent_path();
  const std::filesystem::path outer = prefix.parent_path();
  std::error_code ignored;
  // A toolkit or CUDA 13's wheels; CUDA 12's wheels; and a distribution's packages.
  for (PathList folders : {PathList{prefix / "include", prefix / "include/cccl"},
                           PathList{outer / "cuda_runtime/include", outer / "cuda_nvcc/include",
                                    outer / "cuda_cccl/include"},
                           PathList{outer / "include", outer / "include/cccl"}}) {
    if (!std::filesystem::exists(folders[0] / "cuda_fp16.h", ignored)) continue;
    std::erase_if(folders,
                  [&](const auto& folder) { return !std::filesystem::exists(folder, ignored); });
    return folders;
  }
  return {};
}

// Only the second library has the minor version in its name, on every kind of installation.
void AddInstallationsIn(const std::filesystem::path& folder, std::vector<NvrtcInstallation>& all) {
  const std::string start = "libnvrtc-builtins.so.";
  for (const std::filesystem::path& builtins : EntriesOf(folder, start)) {
    const std::vector<std::string> numbers =
        absl::StrSplit(builtins.filename().string().substr(start.size()), '.');
    NvrtcInstallation found;
    if (numbers.size() != 2 || !absl::SimpleAtoi(numbers[0], &found.major) ||
        !absl::SimpleAtoi(numbers[1], &found.minor)) {
      continue;
    }
    std::error_code error;
    found.builtins = std::filesystem::canonical(builtins, error);
    found.library =
        std::filesystem::canonical(folder / absl::StrCat("libnvrtc.so.", found.major), error);
    if (error || std::ranges::count(all, found.library, &NvrtcInstallation::library) > 0) continue;
    found.header_folders = HeaderFoldersBeside(found.library.parent_path());
    all.push_back(std::move(found));
  }
}

}  // namespace

std::vector<NvrtcInstallation> FindNvrtcInstallations() {
  const PathList named = PathsIn(kNvrtcVariable);
  std::vector<NvrtcInstallation> all;
  for (const std::filesystem::path& place : named.empty() ? UsualLibraryFolders() : named) {
    std::error_code ignored;
    AddInstallationsIn(
        std::filesystem::is_regular_file(place, ignored) ? place.parent_path() : place, all);
  }
  // PyTorch brings an NVRTC without all the headers, so a whole toolkit is the better choice.
  std::ranges::stable_partition(all, [&](const NvrtcInstallation& each) {
    const auto has_library = [](const std::filesystem::path& folder) {
      std::error_code ignored;
      return std::filesystem::exists(folder / "cuda/std/cstdint", ignored);
    };
    return !named.empty() || std::ranges::any_of(each.header_folders, has_library);
  });
  return all;
}

}  // namespace hone
