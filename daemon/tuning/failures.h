#ifndef HONE_DAEMON_TUNING_FAILURES_H_
#define HONE_DAEMON_TUNING_FAILURES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/store/records.h"

namespace hone {

// Groups the failed trials by status, the most frequent first.
std::vector<v1::FailureGroup> GroupFailures(const std::vector<const StoredTrial*>& trials);

// The error for a study whose reference has failed.
absl::Status ReferenceError(const Study& study, v1::TrialStatus status, const std::string& detail);

// The error for a study in which none of `trials` can win. The commands in it call the workload
// `workload_word`.
absl::Status NoWinnerError(const Study& study, const std::vector<const StoredTrial*>& trials,
                           const std::string& workload_word);

// The error for work that the machine keeps from running, for this cause.
absl::Status MachineError(const std::string& cause);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_FAILURES_H_
