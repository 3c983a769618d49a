// Which of a study's promotions and pins stand, for one version of its workload.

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
  // Whether it won among this very version's candidates, or was pinned. Otherwise an edit may have
  // retired its betters or added some.
  bool settled = true;
  bool verified = false;
};

// The last candidate promoted for this workload that the gate admits. Failing that, the
// fastest unbeaten winner of its other versions that is not retired.
absl::StatusOr<std::optional<Winner>> FindWinner(ResultStore& store, const Study& study);

// The pinned candidate, without evidence, unless the gate bars it or it is retired.
absl::StatusOr<std::optional<Winner>> FindPinned(ResultStore& store, const Study& study);

// One of the study's trials, without evidence. An error unless it passed and is not retired.
absl::StatusOr<Winner> FindPassed(ResultStore& store, const Study& study, int64_t trial_id);

// The neighbour's pin or else its winner, if that is a valid candidate of `study` and the
// neighbour is not in dispute.
absl::StatusOr<std::optional<Winner>> BorrowWinner(ResultStore& store, const Study& study,
                                                   const Neighbor& neighbor);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_WINNER_H_
