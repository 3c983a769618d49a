#ifndef HONE_DAEMON_TUNING_GATE_H_
#define HONE_DAEMON_TUNING_GATE_H_

#include <map>

#include "absl/status/statusor.h"
#include "core/workload/study.h"
#include "daemon/store/results.h"

namespace hone {

// The detail of a trial that has passed after an earlier failure.
inline constexpr const char* kPassedOnRetry = "it failed once, and passed when it was tried again";

// Decides from the stored results which of a study's candidates may be served. Winners, pins,
// neighbours, stand-ins and defaults all pass through it. It is a snapshot, and does not follow
// later changes.
class Gate {
 public:
  static absl::StatusOr<Gate> Read(ResultStore& store, const Study& study);

  // An error if the study has no reference and its candidates disagree. Then none may be served.
  const absl::Status& disagreement() const { return disagreement_; }

  // The fault that the race check has found in the candidate, at any sizes that its constraints
  // still allow. Null if there is none.
  const RaceCheckFailure* RaceCheckFailureOf(const Candidate& candidate) const;
  size_t race_check_failure_count() const { return race_check_failures_.size(); }

  // Whether the trial has passed, the candidates do not disagree, and a full race check at these
  // sizes has ruled out any fault that was found at others.
  bool IsEligible(const Candidate& candidate, const StoredTrial& stored) const;
  // Whether the trial is eligible and has been verified.
  bool MayServe(const Candidate& candidate, const StoredTrial& stored) const {
    return IsEligible(candidate, stored) && stored.trial.has_verification() &&
           HasThisCaller(stored);
  }
  // Like MayServe(), for a winner or a pin. One that version 0.1.0 stored is served while it waits
  // for its verification, unless it has failed since.
  bool MayKeepServing(const Candidate& candidate, const StoredTrial& stored) const {
    return IsEligible(candidate, stored) && HasThisCaller(stored) &&
           (stored.trial.has_verification() || stored.trial.detail() != kPassedOnRetry);
  }

 private:
  // A verification counts only under the caller's functions that took part in it.
  bool HasThisCaller(const StoredTrial& stored) const {
    return stored.trial.verification().caller_functions() == caller_functions_;
  }

  std::string caller_functions_;
  absl::Status disagreement_;
  std::map<Candidate, RaceCheckFailure> race_check_failures_;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_GATE_H_
