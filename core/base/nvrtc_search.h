#ifndef HONE_CORE_BASE_NVRTC_SEARCH_H_
#define HONE_CORE_BASE_NVRTC_SEARCH_H_

// Finds NVIDIA's run-time compiler on the disk, and loads nothing.

#include <filesystem>
#include <string>
#include <vector>

namespace hone {

// Names the only places to look, as libraries or their folders, with colons between them.
inline constexpr const char* kNvrtcVariable = "HONE_NVRTC";

struct NvrtcInstallation {
  std::filesystem::path library;
  std::filesystem::path builtins;  // A second library, which the first loads by name.
  int major = 0;
  int minor = 0;
  std::vector<std::filesystem::path> header_folders;  // Empty if its headers are not installed.
};

// Looks in the Python environment that holds Hone or is active, and then in the CUDA toolkits. The
// first of the result is to be preferred.
std::vector<NvrtcInstallation> FindNvrtcInstallations();

}  // namespace hone

#endif  // HONE_CORE_BASE_NVRTC_SEARCH_H_
