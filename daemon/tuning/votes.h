// In a study without a reference, the first candidate that runs gives the output that the others
// are compared with. Those that pass vote for it, and those with a wrong result against it.

#ifndef HONE_DAEMON_TUNING_VOTES_H_
#define HONE_DAEMON_TUNING_VOTES_H_

#include <vector>

#include "absl/status/status.h"
#include "daemon/store/records.h"

namespace hone {

// Whether two fingerprints of wrong outputs, for the same inputs, are alike.
bool SameOutput(const std::vector<double>& a, const std::vector<double>& b);

// Whether two candidates are wrong in the same way on the same inputs.
bool Agree(const v1::Vote& a, const std::vector<double>& a_fingerprint, const v1::Vote& b,
           const std::vector<double>& b_fingerprint);

// Gives OK if the first candidate's output can be trusted: no two candidates agree against it and,
// if any differs from it, a second one agrees with it. Otherwise the error lists the groups of
// candidates and says how to name the right one.
absl::Status CountVotes(const Workload& workload, const std::vector<const StoredTrial*>& trials);
// The same for those of `trials` that are candidates of `study`.
absl::Status CountCurrentVotes(const Study& study, const std::vector<StoredTrial>& trials);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_VOTES_H_
