// Finds which of a study's promotions and pins apply to one version of its workload.

#ifndef HONE_DAEMON_TUNING_WINNER_H_
#define HONE_DAEMON_TUNING_WINNER_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/workload/study.h"
#include "daemon/store/results.h"

namespace hone {

struct Winner {
  Candidate candidate;
  int64_t trial_id = 0;
  v1::Evidence evidence;
  // Whether the candidate won in this very version of the workload, or was pinned. If not, an edit
  // may since have added better candidates.
  bool is_for_this_version = true;
  bool verified = false;
};

// The last candidate that was promoted in this version of the workload and that the gate lets be
// served. Failing that, the best winner of the other versions that is neither retired nor beaten.
absl::StatusOr<std::optional<Winner>> FindWinner(ResultStore& store, const Study& study);

// The pinned candidate, without evidence. Nothing if the gate bars it or it is retired.
absl::StatusOr<std::optional<Winner>> FindPinned(ResultStore& store, const Study& study);

// A sentence on the pin that an edit of the workload has taken from these sizes, if it has taken
// one.
absl::StatusOr<std::optional<std::string>> RetiredPinNotice(ResultStore& store, const Study& study);

// One of the study's trials, without evidence. An error if the trial failed or is retired.
absl::StatusOr<Winner> FindPassed(ResultStore& store, const Study& study, int64_t trial_id);

// The neighbour's pin, or else its winner. Nothing if that is not a valid candidate of `study`, or
// if the neighbour's candidates disagree.
absl::StatusOr<std::optional<Winner>> WinnerOfNeighbor(ResultStore& store, const Study& study,
                                                       const Neighbor& neighbor);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_WINNER_H_
