// What the stored results say of a study. None of this waits for a device.

#ifndef HONE_DAEMON_TUNING_ANSWER_H_
#define HONE_DAEMON_TUNING_ANSWER_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/results.h"
#include "daemon/workload/study.h"
#include "hone/v1/service.pb.h"

namespace hone {

struct Winner {
  Candidate candidate;
  v1::Trial trial;
  v1::Evidence evidence;
};

// The last candidate promoted for this workload that has not failed since. Failing that, the
// fastest unbeaten winner of its other versions that is not retired.
absl::StatusOr<std::optional<Winner>> FindWinner(ResultStore& store, const Study& study);

// The winner, or else the first candidate that has not failed.
absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study);

// The failures among `trials` by status, the most frequent first.
std::vector<v1::FailureGroup> GroupFailures(const std::vector<const StoredTrial*>& trials);

// The error for a study in which none of `trials` can win.
absl::Status NoWinnerError(const Study& study, const std::vector<const StoredTrial*>& trials);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_ANSWER_H_
