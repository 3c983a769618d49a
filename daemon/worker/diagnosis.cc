#include "daemon/worker/diagnosis.h"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/workload/diagnoses.h"
#include "daemon/worker/stopwatch.h"

namespace hone {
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

void CheckIcdFiles(worker::Reply& reply) {
  const char* const chosen = std::getenv("OCL_ICD_VENDORS");
  const std::string vendors = chosen != nullptr && *chosen != 0 ? chosen : "/etc/OpenCL/vendors";
  if (vendors.find(".so") != std::string::npos && !std::filesystem::is_directory(vendors)) return;
  const std::vector<std::string> files = Matching(
      vendors.ends_with(".icd") ? vendors : (std::filesystem::path(vendors) / "*.icd").string());
  if (files.empty())
    AddDiagnosis(reply, v1::HEALTH_WARNING, vendors, "no .icd file registers a driver");
  for (const std::string& file : files) {
    std::string library;
    std::getline(std::ifstream(file), library);
    if (absl::StripAsciiWhitespace(library) != library || library.empty()) {
      AddDiagnosis(
          reply, v1::HEALTH_WARNING, file,
          "it must be readable, and hold a library's name with no space or carriage return");
    } else if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) {
      AddDiagnosis(reply, v1::HEALTH_WARNING, file,
                   absl::StrCat(dlerror(), "; install that driver, or name its folder in ",
                                "LD_LIBRARY_PATH or honed --sandbox-read"));
    } else {
      AddDiagnosis(reply, v1::HEALTH_OK, file, "loads " + library);
    }
  }
}
// NOLINTEND(concurrency-mt-unsafe)

void CheckDeviceFiles(worker::Reply& reply) {
  for (const std::string& file : Matching("/dev/{nvidia{[0-9]*,ctl,-uvm},kfd,dri/renderD*}")) {
    if (access(file.c_str(), R_OK | W_OK) == 0) continue;
    AddDiagnosis(
        reply, v1::HEALTH_WARNING, file,
        "the daemon's user cannot open it; add that user to its group, usually video or render");
  }
  if (access("/proc/driver/nvidia", F_OK) == 0 && access("/dev/nvidia-uvm", F_OK) != 0) {
    AddDiagnosis(reply, v1::HEALTH_WARNING, "/dev/nvidia-uvm",
                 "missing, and a worker has no privilege to make it; run nvidia-modprobe -u -c 0");
  }
}

}  // namespace

worker::Reply DiagnoseDrivers() {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  CheckIcdFiles(reply);
  CheckDeviceFiles(reply);
  return reply;
}

worker::Reply TryDevice(const Context& context) {
  cl::Program program(context.context,
                      "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }");
  try {
    program.build(context.device);
  } catch (const cl::Error& error) {
    throw Fault{v1::TRIAL_STATUS_BUILD_FAILED,
                absl::StrCat("a trivial kernel does not build: ", ErrorText(error), "\n",
                             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context.device))};
  }
  std::array<cl_int, 2> values = {1, 2};
  const cl::Buffer buffer(context.context, CL_MEM_COPY_HOST_PTR, sizeof values, values.data());
  cl::Kernel kernel(program, "twice");
  kernel.setArg(0, buffer);
  Stopwatch stopwatch(context);
  cl::Event launch;
  context.queue.enqueueNDRangeKernel(kernel, cl::NullRange, values.size(), cl::NullRange, nullptr,
                                     &launch);
  stopwatch.Stop({launch});
  context.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof values, values.data());
  if (values != std::array<cl_int, 2>{2, 4}) {
    throw Fault{v1::TRIAL_STATUS_WRONG_RESULT, "a trivial kernel gives a wrong result"};
  }
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  if (context.clock == Clock::kHost) {
    AddDiagnosis(reply, v1::HEALTH_WARNING, context.info.name(),
                 "its profiling clock is wrong, so times are the host's and include the driver's "
                 "latency; a newer driver may mend it");
  }
  return reply;
}

}  // namespace hone
