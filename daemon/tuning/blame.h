// Decides whether a failure is the candidate's fault or the machine's. Only the candidate's faults
// are stored, or reported to a fleet.

#ifndef HONE_DAEMON_TUNING_BLAME_H_
#define HONE_DAEMON_TUNING_BLAME_H_

#include <string>

#include "hone/v1/trial.pb.h"

namespace hone {

// The daemon adds these to a failure's detail when it has seen that the machine was the cause.
inline constexpr const char* kWorkerWasStopped = "another process has stopped the worker";
inline constexpr const char* kBuildHasStalled = "it was waiting, and not computing";
inline constexpr const char* kCacheIsUnusable = "the build cache has gone, or cannot be written";

// Whether the failure comes from a shortage of memory, disk space or descriptors, from a signal
// that no kernel causes, or from one of the causes above. The text of the detail decides, since
// drivers and compilers report a shortage only in words, and version 0.1.0 stored nothing else.
bool IsMachinesFault(v1::TrialStatus status, const std::string& detail);

// Whether the candidate needs a larger work-group, or more memory or registers, than the device
// has.
bool IsPastDeviceLimit(v1::TrialStatus status, const std::string& detail);

// Whether the failure is a crash, or a failed build without a message from the compiler. Drivers
// also fail in these ways after a failed write or allocation, or after an earlier candidate has
// damaged the process. So such a failure counts only if it repeats in a new worker.
bool IsUnexplained(v1::TrialStatus status, const std::string& detail);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_BLAME_H_
