#include "runtime/opencl/diagnosis.h"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/workload/diagnoses.h"

namespace hone::runtime::opencl {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): no driver has started a thread that uses these.
std::vector<std::string> Matching(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  const std::span paths(found.gl_pathv, found.gl_pathc);
  std::vector<std::string> matches(paths.begin(), paths.end());
  globfree(&found);
  return matches;
}

void CheckIcdFiles(v1::DiagnoseResponse& report) {
  const char* const chosen = std::getenv("OCL_ICD_VENDORS");
  const std::string vendors = chosen != nullptr && *chosen != 0 ? chosen : "/etc/OpenCL/vendors";
  if (vendors.find(".so") != std::string::npos && !std::filesystem::is_directory(vendors)) return;
  const std::vector<std::string> files = Matching(
      vendors.ends_with(".icd") ? vendors : (std::filesystem::path(vendors) / "*.icd").string());
  if (files.empty())
    AddDiagnosis(report, v1::HEALTH_WARNING, vendors, "no .icd file registers a driver");
  for (const std::string& file : files) {
    std::string library;
    std::getline(std::ifstream(file), library);
    if (absl::StripAsciiWhitespace(library) != library || library.empty()) {
      AddDiagnosis(
          report, v1::HEALTH_WARNING, file,
          "it must be readable, and hold a library's name with no space or carriage return");
    } else if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) {
      AddDiagnosis(report, v1::HEALTH_WARNING, file,
                   absl::StrCat(dlerror(), "; install that driver, or name its folder in ",
                                "LD_LIBRARY_PATH or honed --sandbox-read"));
    } else {
      AddDiagnosis(report, v1::HEALTH_OK, file, "loads " + library);
    }
  }
}
// NOLINTEND(concurrency-mt-unsafe)

void CheckDeviceFiles(v1::DiagnoseResponse& report) {
  for (const std::string& file : Matching("/dev/{nvidia{[0-9]*,ctl,-uvm},kfd,dri/renderD*}")) {
    if (access(file.c_str(), R_OK | W_OK) == 0) continue;
    AddDiagnosis(
        report, v1::HEALTH_WARNING, file,
        "the daemon's user cannot open it; add that user to its group, usually video or render");
  }
  if (access("/proc/driver/nvidia", F_OK) == 0 && access("/dev/nvidia-uvm", F_OK) != 0) {
    AddDiagnosis(report, v1::HEALTH_WARNING, "/dev/nvidia-uvm",
                 "missing, and a worker has no privilege to make it; run nvidia-modprobe -u -c 0");
  }
}

}  // namespace

std::vector<v1::Diagnosis> DiagnoseDrivers() {
  v1::DiagnoseResponse report;
  CheckIcdFiles(report);
  CheckDeviceFiles(report);
  return {report.diagnoses().begin(), report.diagnoses().end()};
}

}  // namespace hone::runtime::opencl
