#ifndef HONE_DAEMON_TUNING_CHECK_H_
#define HONE_DAEMON_TUNING_CHECK_H_

#include "absl/status/status.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Waits for one of the builds that have been started.
absl::StatusOr<Build> AwaitBuild(JobDevice& device);

// Gives the candidate's trial. If it has none, it is built, checked and briefly timed first.
absl::StatusOr<Trial*> FindOrTry(TrialRecorder& recorder, const Candidate& candidate);

// Verifies the study's answer, and times it if it has no trial yet. If it fails, does the same for
// the next few answers, until one passes. Unless the answer is a member of a portfolio, the
// default candidate is tried first, as in any job.
absl::Status CheckAnswer(const Study& study, const JobOptions& options, JobDevice& device,
                         ResultStore& store, JobTag job = {});

// Verifies one of the study's trials. Gives an error unless the trial may then be served.
absl::Status CheckTrial(const Study& study, int64_t trial_id, JobDevice& device, ResultStore& store,
                        JobTag job = {});

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CHECK_H_
