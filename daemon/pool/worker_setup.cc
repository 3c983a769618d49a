#include "daemon/pool/worker_setup.h"

#include <dlfcn.h>

#include <cstring>
#include <exception>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/nvrtc_search.h"
#include "daemon/pool/driver_cache.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibrariesVariable = "OCL_ICD_FILENAMES";
// This variable names a folder of .icd files, one such file, or a library.
constexpr const char* kVendorsVariable = "OCL_ICD_VENDORS";
constexpr const char* kFolderVariable = "OPENCL_VENDOR_PATH";

// Makes a path absolute. One that does not exist is left as a name for the loader to look up. A
// folder gets a trailing slash, without which CUDA's loader finds nothing in it.
std::string AbsolutePath(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) return path;
  return fs::absolute(fs::is_directory(path, error) ? path / "" : path, error);
}

std::vector<std::string> Libraries(const std::string& list) {
  return absl::StrSplit(list, ':', absl::SkipEmpty());
}

std::string ValueOr(const Variables& variables, const char* name, const std::string& fallback) {
  return variables.contains(name) && !variables.at(name).empty() ? variables.at(name) : fallback;
}

// Makes the paths that tell the ICD loader of drivers independent of the working directory.
void MakeDriverPathsAbsolute(Variables& variables) {
  for (auto& [name, value] : variables) {
    if (name == kVendorsVariable || name == kFolderVariable) value = AbsolutePath(value);
    if (name != kLibrariesVariable) continue;
    std::vector<std::string> libraries = Libraries(value);
    for (std::string& library : libraries) {
      if (absl::StrContains(library, '/')) library = AbsolutePath(library);
    }
    value = absl::StrJoin(libraries, ":");
  }
}

// Khronos's loader and CUDA's add the drivers in OCL_ICD_FILENAMES to the others, but Debian 12's
// does not. So that a worker sees what applications do, this registers all drivers in `folder`, and
// points the loader there. It does nothing if that variable is unset.
void GatherDrivers(const fs::path& folder, Variables& variables) {
  std::vector<std::string> libraries = Libraries(ValueOr(variables, kLibrariesVariable, ""));
  variables.erase(kLibrariesVariable);
  if (libraries.empty()) return;
  std::error_code error;
  fs::remove_all(folder, error);
  fs::create_directories(folder, error);
  const auto link = [&](const fs::path& file) {
    fs::create_symlink(file, folder / file.filename(), error);
  };
  const std::string usual = ValueOr(variables, kFolderVariable, "/etc/OpenCL/vendors");
  const std::string vendors = ValueOr(variables, kVendorsVariable, usual);
  if (fs::is_directory(vendors, error)) {
    for (const fs::path& file : fs::directory_iterator(vendors, error)) link(file);
  } else if (vendors.ends_with(".icd")) {
    link(fs::path(usual) / vendors);
  } else if (absl::StrContains(vendors, ".so")) {
    libraries.push_back(vendors);
  }
  for (size_t k = 0; k < libraries.size(); ++k) {
    std::ofstream(folder / absl::StrCat(kLibrariesVariable, "-", k + 1, ".icd"))
        << libraries[k] << "\n";
  }
  variables[kVendorsVariable] = AbsolutePath(folder);
}

// Returns the folders of the libraries that the loader's .icd files name by path, and the prefixes
// that those are installed under, such as a conda environment.
std::vector<fs::path> DriverInstallations(const Variables& variables) {
  const std::string usual = ValueOr(variables, kFolderVariable, "/etc/OpenCL/vendors");
  const fs::path vendors = ValueOr(variables, kVendorsVariable, usual);
  std::error_code error;
  std::vector<fs::path> lists(fs::directory_iterator(vendors, error), fs::directory_iterator());
  lists.push_back(usual / vendors);
  std::vector<fs::path> folders;
  for (const fs::path& list : lists) {
    std::string library = list;
    if (list.extension() == ".icd") {
      folders.push_back(list);  // The file may be a link into a hidden folder.
      std::getline(std::ifstream(list), library);
    }
    const fs::path file = fs::canonical(std::string(absl::StripAsciiWhitespace(library)), error);
    if (!library.starts_with('/') || !fs::is_regular_file(file, error)) continue;
    folders.push_back(file.parent_path());
    for (fs::path up = file.parent_path(); up.has_relative_path(); up = up.parent_path()) {
      if (up.filename() != "lib" && up.filename() != "lib64") continue;
      for (const char* part : {"bin", "etc", "include", "lib", "lib64", "libexec", "share"}) {
        if (up.parent_path().has_relative_path()) folders.push_back(up.parent_path() / part);
      }
      if (fs::exists(up.parent_path() / "conda-meta", error)) folders.push_back(up.parent_path());
      break;
    }
  }
  return folders;
}

// A process has one C++ library, and a driver may need the newer one that is installed with it. If
// one of `folders` has a newer library than Hone's own, this makes the workers load that one.
void PreloadNewestCppLibrary(const std::vector<fs::path>& folders, Variables& variables) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&std::terminate), &own) == 0) return;
  std::error_code ignored;
  fs::path newest = fs::canonical(own.dli_fname, ignored);
  const fs::path usual = newest;
  for (const fs::path& folder : folders) {
    const fs::path other = fs::canonical(folder / "libstdc++.so.6", ignored);
    if (strverscmp(other.filename().c_str(), newest.filename().c_str()) > 0) newest = other;
  }
  if (newest != usual) absl::StrAppend(&variables["LD_PRELOAD"], ":", newest.string());
}

// Hone's own variables, which may hold a password, are left out.
Variables InheritedVariables() {
  Variables variables = OwnVariables();
  std::erase_if(variables, [](const auto& variable) {
    return variable.first.starts_with("HONE_") && variable.first != "HONE_HOME";
  });
  MakeDriverPathsAbsolute(variables);
  return variables;
}

// Tells the workers where NVRTC is, and returns the folders that they must be able to read for it.
std::vector<fs::path> PassOnNvrtc(Variables& variables) {
  std::vector<fs::path> folders;
  std::vector<std::string> libraries;
  for (const NvrtcInstallation& found : FindNvrtcInstallations()) {
    libraries.push_back(found.library);
    folders.push_back(found.library.parent_path());
    folders.insert(folders.end(), found.header_folders.begin(), found.header_folders.end());
  }
  variables[kNvrtcVariable] = libraries.empty() ? "/nonexistent" : absl::StrJoin(libraries, ":");
  return folders;
}

// Looks on the PATH, and then in the toolkits that hold an NVRTC. Returns "" if it is not found.
fs::path FindSanitizer(const Variables& variables) {
  std::vector<fs::path> folders;
  for (const std::string& folder : Libraries(ValueOr(variables, "PATH", "")))
    folders.emplace_back(folder);
  for (const std::string& nvrtc : Libraries(variables.at(kNvrtcVariable))) {
    for (const char* bin : {"../bin", "../../../bin"})
      folders.push_back(fs::path(nvrtc).parent_path() / bin);
  }
  for (const fs::path& folder : folders) {
    std::error_code error;
    const fs::path program = folder / "compute-sanitizer";
    if (folder.is_absolute() && fs::is_regular_file(program, error))
      return fs::canonical(program, error);
  }
  return {};
}

// Returns the places where the environment says that drivers and their tools are.
std::vector<fs::path> DriverPaths(const Variables& variables) {
  std::vector<fs::path> paths;
  for (const char* name : {"CONDA_PREFIX", "LD_LIBRARY_PATH", "LD_PRELOAD", "OCL_ICD_FILENAMES",
                           "OCL_ICD_VENDORS", "OPENCL_LAYERS", "OPENCL_VENDOR_PATH", "PATH"}) {
    if (!variables.contains(name)) continue;
    for (const absl::string_view path : absl::StrSplit(variables.at(name), ':')) {
      if (path.size() > 1 && path[0] == '/') paths.emplace_back(std::string(path));
    }
  }
  return paths;
}

}  // namespace

WorkerSettings SetUpWorkers(const Settings& settings, const Home& home) {
  Variables variables = InheritedVariables();
  const std::vector<fs::path> caches =
      SetUpDriverCaches(home.cache(), settings.build_cache_mib << 20, variables);
  SandboxPaths paths{.hidden = {home.path(), settings.config, EnvironmentVariable("HOME")},
                     .readable = DriverPaths(variables),
                     .writable = caches};
  for (const std::string& secret : settings.Secrets()) paths.hidden.emplace_back(secret);
  for (const std::string& path : settings.sandbox_read) paths.readable.emplace_back(path);
  GatherDrivers(paths.readable.emplace_back(home.cache() / "vendors"), variables);
  const std::vector<fs::path> installations = DriverInstallations(variables);
  paths.readable.insert(paths.readable.end(), installations.begin(), installations.end());
  PreloadNewestCppLibrary(installations, variables);
  std::ranges::copy(PassOnNvrtc(variables), std::back_inserter(paths.readable));
  const fs::path sanitizer = FindSanitizer(variables);
  if (!sanitizer.empty()) {
    // A toolkit keeps the program itself in a folder beside that of the script which starts it.
    paths.readable.insert(paths.readable.end(), {sanitizer.parent_path(),
                                                 sanitizer.parent_path() / "../compute-sanitizer",
                                                 ProgramFolder(), ProgramFolder() / "../lib"});
  }

  return {.program = ProgramFolder() / "hone-worker",
          .environment = ToEnvironment(variables),
          .memory_cap_bytes = settings.worker_memory_mib << 20,
          .counter_program = ProgramFolder() / "hone-counter",
          .checks_races = settings.race_check,
          .sandbox = settings.sandbox ? Sandbox(std::move(paths)) : Sandbox(),
          .cache_folders = caches,
          .sanitizer_program = sanitizer};
}

}  // namespace hone
