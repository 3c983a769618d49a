#ifndef HONE_DAEMON_AUTHORING_COMPARISON_H_
#define HONE_DAEMON_AUTHORING_COMPARISON_H_

#include <optional>

#include "daemon/authoring/checked_run.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

// One side of a comparison.
struct ComparedSide {
  std::shared_ptr<const Study> study;
  std::optional<Candidate> given;  // If absent, its pin, its winner or the best of a search.
};

// Finds each side's best candidate, checks it, and times the two in interleaved rounds. A search
// stores its trials, but no winner.
absl::StatusOr<v1::CompareResult> CompareVersions(const ComparedSide& old_side,
                                                  const ComparedSide& new_side, double max_slowdown,
                                                  const Workbench& bench);

// Judges the scores of interleaved rounds, and sets the ratio, its interval and the verdict. Pure.
absl::Status JudgeRounds(absl::Span<const double> old_scores, absl::Span<const double> new_scores,
                         v1::CompareResult& result);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_COMPARISON_H_
