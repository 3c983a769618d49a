// Whose fault a failure is: the candidate's or the machine's. Only the first kind is stored against
// a candidate, or told to a fleet.

#ifndef HONE_DAEMON_TUNING_BLAME_H_
#define HONE_DAEMON_TUNING_BLAME_H_

#include <string>

#include "hone/v1/trial.pb.h"

namespace hone {

// What the daemon adds to a failure's detail when it has seen the machine's part in it.
inline constexpr const char* kWorkerWasStopped = "another process has stopped the worker";
inline constexpr const char* kCacheIsUnusable = "the build cache has gone, or cannot be written";

// Whether the failure comes from a shortage of memory, disk space or descriptors, from a signal
// that no kernel causes, or from one of the above. It goes by the detail, since drivers and
// compilers tell of a shortage only in words, and since version 0.1.0 stored nothing else.
bool IsMachinesFault(v1::TrialStatus status, const std::string& detail);

// Whether it is a crash, or a failed build without a word from the compiler. Drivers also end so
// after a write or an allocation has failed, or an earlier candidate has damaged the process. So
// such a failure must repeat in a new worker to count.
bool IsUnexplained(v1::TrialStatus status, const std::string& detail);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_BLAME_H_
