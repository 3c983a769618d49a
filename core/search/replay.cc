#include "core/search/replay.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/space/space.h"

namespace hone {

absl::StatusOr<ReplayRun> Replay(const RecordedSpace& recorded, SearchOptions options, int trials,
                                 int in_flight) {
  if (trials < 1) return Invalid("the number of trials must be at least 1, not ", trials);
  if (in_flight < 1) return Invalid("the trials in flight must be at least 1, not ", in_flight);
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Searcher> searcher,
                        MakeSearcher(recorded.spaces, std::move(options)));
  ReplayRun run;
  std::deque<Candidate> waiting;
  double fraction = 0;
  for (int finished = 0; finished < trials; ++finished) {
    while (std::ssize(waiting) < std::min(in_flight, trials - finished)) {
      std::optional<Candidate> candidate = searcher->Propose();
      if (!candidate) break;
      waiting.push_back(*std::move(candidate));
    }
    if (waiting.empty()) break;
    const auto& [row, seconds] = recorded.ResultOf(waiting.front());
    searcher->Observe(waiting.front(), seconds);
    waiting.pop_front();
    if (seconds) fraction = std::max(fraction, recorded.best_seconds / *seconds);
    run.rows.push_back(row);
    run.fraction_of_optimum.push_back(fraction);
    if (!run.converged_after && searcher->Converged()) run.converged_after = finished + 1;
  }
  return run;
}

}  // namespace hone
