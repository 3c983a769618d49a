#include "daemon/tuning/gate.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "daemon/tuning/votes.h"

namespace hone {

absl::StatusOr<Gate> Gate::Read(ResultStore& store, const Study& study) {
  Gate gate;
  if (const auto& caller = study.workload().caller) gate.caller_functions_ = caller->functions;
  HONE_ASSIGN_OR_RETURN(std::vector<RaceCheckFailure> failures,
                        store.RaceCheckFailures(study.workload()));
  for (RaceCheckFailure& failure : failures) {
    const v1::Verification& verification = failure.stored.trial.verification();
    // A failure that was only copied from other sizes adds nothing.
    if (verification.failed_at_other_sizes()) continue;
    const std::optional<Candidate> candidate =
        study.Find(failure.stored.strategy_key, failure.stored.params());
    const Sizes seen_at(verification.race_check().sizes().begin(),
                        verification.race_check().sizes().end());
    if (candidate && !study.IsRuledOutAt(*candidate, failure.study_sizes) &&
        !study.IsRuledOutAt(*candidate, seen_at)) {
      gate.race_check_failures_.emplace(*candidate, std::move(failure));
    }
  }
  if (!study.needs_votes()) return gate;

  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        store.Trials(study.key(), Samples::kWithout));
  gate.disagreement_ = CountCurrentVotes(study, trials);
  return gate;
}

const RaceCheckFailure* Gate::RaceCheckFailureOf(const Candidate& candidate) const {
  const auto found = race_check_failures_.find(candidate);
  return found == race_check_failures_.end() ? nullptr : &found->second;
}

bool Gate::IsEligible(const Candidate& candidate, const StoredTrial& stored) const {
  const bool passed_full_check = stored.trial.verification().failed_at_other_sizes();
  return stored.passed() && disagreement_.ok() &&
         (RaceCheckFailureOf(candidate) == nullptr || passed_full_check);
}

}  // namespace hone
