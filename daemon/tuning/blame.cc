#include "daemon/tuning/blame.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "core/base/channel.h"
#include "core/workload/describe.h"

namespace hone {
namespace {

constexpr std::array kSignsOfTheMachine = {
    kWorkerWasStopped,
    kBuildHasStalled,
    kCacheIsUnusable,
    "ended the worker with SIGKILL",
    "ended the worker with SIGTERM",
    "ended the worker with SIGINT",
    "ended the worker with SIGHUP",
    "ended the worker with SIGQUIT",
    "ended the worker with SIGUSR",
    "ended the worker with SIGXCPU",
    "ended the worker with SIGXFSZ",
    kDeviceIsFull,
    "CL_MEM_OBJECT_ALLOCATION_FAILURE",
    "CL_OUT_OF_HOST_MEMORY",
    "std::bad_alloc",
    "LLVM ERROR: out of memory",
    "Cannot allocate memory",
    "No space left on device",
    "Disk quota exceeded",
    "Input/output error",
    "Too many open files",
    "Resource temporarily unavailable",
};

constexpr std::array kSignsOfALimit = {" but the device ", "the device cannot hold",
                                       " do not fit: ", "CL_OUT_OF_RESOURCES",
                                       "CL_INVALID_WORK_GROUP_SIZE"};
// NVIDIA's and AMD's compilers refuse too much local memory themselves.
constexpr std::array kSignsOfALimitInALog = {"uses too much shared data",
                                             "local memory limit exceeded"};

}  // namespace

bool IsPastDeviceLimit(v1::TrialStatus status, const std::string& detail) {
  const auto shows = [&](const char* sign) { return absl::StrContains(detail, sign); };
  if (status == v1::TRIAL_STATUS_BUILD_FAILED)
    return std::ranges::any_of(kSignsOfALimitInALog, shows);
  return status == v1::TRIAL_STATUS_LAUNCH_FAILED && std::ranges::any_of(kSignsOfALimit, shows);
}

bool IsMachinesFault(v1::TrialStatus status, const std::string& detail) {
  if (status != v1::TRIAL_STATUS_BUILD_FAILED && status != v1::TRIAL_STATUS_LAUNCH_FAILED &&
      status != v1::TRIAL_STATUS_CRASHED && status != v1::TRIAL_STATUS_TIMED_OUT) {
    return false;
  }
  // The rest of a build log quotes the source, which may say anything.
  const std::string text = status == v1::TRIAL_STATUS_BUILD_FAILED ? FirstLine(detail) : detail;
  return std::ranges::any_of(kSignsOfTheMachine,
                             [&](const char* sign) { return absl::StrContains(text, sign); });
}

bool IsUnexplained(v1::TrialStatus status, const std::string& detail) {
  return status == v1::TRIAL_STATUS_CRASHED ||
         (status == v1::TRIAL_STATUS_BUILD_FAILED && detail.starts_with("clBuildProgram"));
}

}  // namespace hone
