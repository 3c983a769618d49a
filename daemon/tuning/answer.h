// What the stored results say of a study. None of this waits for a device.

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
  // The candidate whose verification could change the answer, or is owed for it.
  std::optional<Candidate> to_check;
  // Whether neither this study nor another in its bucket has a winner that serves here and was
  // confirmed for this version of the workload.
  bool needs_search = false;
};

// The pinned candidate or the winner. Else the first that the gate does not bar, of the nearest
// sizes' winners that are valid here and then of all candidates in the order written.
absl::StatusOr<Answer> FindAnswer(ResultStore& store, const Study& study);
// Its `best`, or else its failure.
absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study);

// A trial that passed, in the form of an answer that has no provenance.
absl::StatusOr<v1::Best> DescribeTrial(ResultStore& store, const Study& study, int64_t trial_id);

// Equal for sizes that are each nearest to the same power of two. One search serves them all.
std::string BucketOf(const Sizes& sizes);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_ANSWER_H_
