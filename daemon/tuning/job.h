#ifndef HONE_DAEMON_TUNING_JOB_H_
#define HONE_DAEMON_TUNING_JOB_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/lab.h"
#include "daemon/tuning/options.h"

namespace hone {

// Searches `study` within the options' bounds, then confirms and promotes a winner. Builds on the
// study's stored trials, and stores each new one as it ends, so an error or a crash loses nothing
// but the trial under way. Calls `on_progress`, if given, on the calling thread.
absl::StatusOr<v1::TuneResult> RunJob(const Study& study, const JobOptions& options, Device& device,
                                      ResultStore& store, JobTag job = {},
                                      const ProgressCallback& on_progress = {});

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_JOB_H_
