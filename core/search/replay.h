#ifndef HONE_CORE_SEARCH_REPLAY_H_
#define HONE_CORE_SEARCH_REPLAY_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/search/recorded_space.h"
#include "core/search/searcher.h"

namespace hone {

struct ReplayRun {
  std::vector<int> rows;  // The file's data rows, from 0, in the order tried.
  // After each trial, the optimum's time divided by the best time so far, or 0 until one succeeds.
  std::vector<double> fraction_of_optimum;
  // The number of results after which the searcher first advised stopping, if it did.
  std::optional<int> converged_after;
};

// Runs a searcher on recorded times for `trials` trials, or until no candidate is left, without
// stopping early. Keeps `in_flight` proposals waiting, and answers the oldest first. Fails unless
// both numbers are positive.
absl::StatusOr<ReplayRun> Replay(const RecordedSpace& recorded, SearchOptions options, int trials,
                                 int in_flight);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_REPLAY_H_
