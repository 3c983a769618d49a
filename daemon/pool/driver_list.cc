#include "daemon/pool/driver_list.h"

#include <dlfcn.h>

#include <cstring>
#include <exception>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibrariesVariable = "OCL_ICD_FILENAMES";
// A folder of .icd files, one such file, or a library.
constexpr const char* kVendorsVariable = "OCL_ICD_VENDORS";
constexpr const char* kFolderVariable = "OPENCL_VENDOR_PATH";

// What is no file is a name for the loader to look up. CUDA's loader finds nothing in a folder
// whose name does not end in a slash.
std::string Anchored(const fs::path& path) {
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

}  // namespace

void AnchorDriverPaths(Variables& variables) {
  for (auto& [name, value] : variables) {
    if (name == kVendorsVariable || name == kFolderVariable) value = Anchored(value);
    if (name != kLibrariesVariable) continue;
    std::vector<std::string> libraries = Libraries(value);
    for (std::string& library : libraries) {
      if (absl::StrContains(library, '/')) library = Anchored(library);
    }
    value = absl::StrJoin(libraries, ":");
  }
}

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
  variables[kVendorsVariable] = Anchored(folder);
}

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
      folders.push_back(list);  // It may be a link to a place that is hidden.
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

}  // namespace hone
