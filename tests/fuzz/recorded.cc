// The input is recorded results, as CSV or T4, which are replayed and then serve as history.

#include <cmath>

#include "core/search/recorded_history.h"
#include "core/search/replay.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzRecorded(const std::string& input) {
  const absl::StatusOr<RecordedSpace> recorded = ParseRecordedSpace("results", input);
  Require(recorded.ok() || absl::IsInvalidArgument(recorded.status()), "a bad file is invalid");
  if (!recorded.ok()) return;
  size_t result_count = 0;
  for (int k = 0; k < std::ssize(recorded->spaces); ++k) {
    const Space& space = recorded->spaces[k];
    for (size_t index = 0; const RecordedSpace::Entry& result : recorded->results[k]) {
      const SpaceChoice choice = space.At(index++);
      Require(space.Find(space.ToParams(choice)) == choice &&
                  &recorded->ResultOf({k, choice}) == &result,
              "a row's texts lead back to its result");
      Require(!result.seconds || (std::isfinite(*result.seconds) && *result.seconds > 0),
              "a time is positive and finite");
      ++result_count;
    }
  }
  SearchOptions options;
  if (input.size() % 2 == 0) {
    options.history = {AdaptHistory(ToPastStudy(*recorded), recorded->spaces)};
  }
  constexpr size_t kTrials = 8;
  const ReplayRun run = Surely(Replay(*recorded, std::move(options), kTrials, 2));
  Require(run.rows.size() == std::min(kTrials, result_count), "a search goes on");
  for (const double fraction : run.fraction_of_optimum) {
    Require(fraction >= 0 && fraction <= 1, "nothing beats the optimum");
  }
}

}  // namespace hone::fuzz
