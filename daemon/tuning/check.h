#ifndef HONE_DAEMON_TUNING_CHECK_H_
#define HONE_DAEMON_TUNING_CHECK_H_

#include "absl/status/status.h"
#include "daemon/tuning/lab.h"

namespace hone {

// Checks the study's answer as thoroughly as a finalist, and times it. If it fails, does the same
// for the next few answers, until one passes. As in any job, the default candidate is tried first.
absl::Status CheckAnswer(const Study& study, const JobOptions& options, Device& device,
                         ResultStore& store, JobTag job = {});

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CHECK_H_
