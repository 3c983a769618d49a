#include "daemon/tuning/gate.h"

#include <utility>
#include <vector>

#include "core/base/status.h"
#include "daemon/tuning/votes.h"

namespace hone {

absl::StatusOr<Gate> Gate::Read(ResultStore& store, const Study& study) {
  Gate gate;
  HONE_ASSIGN_OR_RETURN(std::vector<Conviction> convictions, store.Convictions(study.workload()));
  for (Conviction& conviction : convictions) {
    const v1::Vetting& vetting = conviction.stored.trial.vetting();
    if (vetting.convicted_elsewhere()) continue;  // It only repeats another.
    const std::optional<Candidate> candidate =
        study.Find(conviction.stored.strategy_key, conviction.stored.params());
    const Sizes seen_at(vetting.race_check().sizes().begin(), vetting.race_check().sizes().end());
    if (candidate && !study.IsRuledOutAt(*candidate, conviction.study_sizes) &&
        !study.IsRuledOutAt(*candidate, seen_at)) {
      gate.convictions_.emplace(*candidate, std::move(conviction));
    }
  }
  if (!study.needs_votes()) return gate;

  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        store.Trials(study.key(), Samples::kWithout));
  std::vector<const StoredTrial*> voters;
  for (const StoredTrial& stored : trials) {
    if (study.Find(stored.strategy_key, stored.params())) voters.push_back(&stored);
  }
  gate.dispute_ = CountVotes(study.workload(), voters);
  return gate;
}

const Conviction* Gate::ConvictionOf(const Candidate& candidate) const {
  const auto found = convictions_.find(candidate);
  return found == convictions_.end() ? nullptr : &found->second;
}

bool Gate::Admits(const Candidate& candidate, const StoredTrial& stored) const {
  const bool is_acquitted = stored.trial.vetting().convicted_elsewhere();
  return stored.passed() && dispute_.ok() && (ConvictionOf(candidate) == nullptr || is_acquitted);
}

}  // namespace hone
