// Works out from the stored results which candidate to serve. Nothing here waits for a device.

#ifndef HONE_DAEMON_TUNING_ANSWER_H_
#define HONE_DAEMON_TUNING_ANSWER_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/study.h"
#include "daemon/store/results.h"

namespace hone {

struct Answer {
  // An error if no candidate may be served. Then `candidate` and `best` mean nothing.
  absl::Status failure;
  Candidate candidate;
  v1::Best best;
  std::optional<v1::StandIn> stand_in;
  std::optional<v1::Best> unprepared;  // As in v1::GetBestResponse.
  // A candidate that needs to be verified: the answer itself, or one that could become the answer.
  std::optional<Candidate> to_check;
  std::optional<v1::Member> member_to_check;  // Set if `to_check` is a member of the portfolio.
  // True unless there is a member to serve, or this study or one at about these sizes has a winner
  // that may be served here and that won in this version of the workload.
  bool needs_search = false;
  // Whether the answer is a member, but the portfolio was not made for these sizes or this version.
  bool needs_range = false;
  // Whether a client runs the reference or the default, which are often many times too slow.
  bool runs_untuned = false;
};

// Answers with the pinned candidate, or else the winner. Without either, it answers with the first
// candidate that the gate does not bar. The portfolio's members are considered first, as the
// selector ranks them, then the winners at the nearest sizes, and then all candidates in the order
// written.
absl::StatusOr<Answer> FindAnswer(ResultStore& store, const Study& study);
// The `best` of FindAnswer(), or else its `failure`.
absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study);

// Describes a trial that passed as an answer without a provenance.
absl::StatusOr<v1::Best> DescribeTrial(ResultStore& store, const Study& study, int64_t trial_id);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_ANSWER_H_
