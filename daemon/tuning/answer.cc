#include "daemon/tuning/answer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "daemon/status/status.h"
#include "daemon/tuning/profile.h"
#include "daemon/workload/describe.h"

namespace hone {
namespace {

bool Failed(const StoredTrial* stored) { return stored->trial.status() != v1::TRIAL_STATUS_OK; }

absl::StatusOr<StoredTrial> LoadTrial(ResultStore& store, const Study& study, int64_t id) {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> trials,
                        store.Trials(study.key(), ResultStore::Samples::kWith, id - 1, 1));
  if (trials.empty()) return absl::DataLossError(absl::StrCat("trial ", id, " is missing"));
  return std::move(trials[0]);
}

// `trial` is empty for a candidate that has not been tried.
absl::StatusOr<v1::Best> MakeBest(const Study& study, const Candidate& candidate, v1::Trial trial) {
  v1::Best best;
  best.set_strategy(study.StrategyOf(candidate).name);
  const Params params = study.ParamsOf(candidate);
  best.mutable_params()->insert(params.begin(), params.end());
  best.set_provenance(v1::PROVENANCE_DEFAULT);
  HONE_ASSIGN_OR_RETURN(*best.mutable_plan(), study.PlanOf(candidate));
  best.set_checked(trial.status() == v1::TRIAL_STATUS_OK);
  best.set_reference(study.reference_kind());
  best.set_is_default(candidate == study.default_candidate());
  AddProfile(study, trial);
  if (trial.has_profile()) *best.mutable_profile() = trial.profile();
  if (trial.has_accuracy()) *best.mutable_accuracy() = trial.accuracy();
  return best;
}

absl::StatusOr<v1::Best> FirstUnfailed(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        store.Trials(study.key(), ResultStore::Samples::kWithout));
  std::map<Candidate, const StoredTrial*> tried;
  std::vector<const StoredTrial*> current;
  for (const StoredTrial& stored : trials) {
    if (const std::optional<Candidate> candidate =
            study.Find(stored.strategy_key, stored.params())) {
      tried[*candidate] = current.emplace_back(&stored);
    }
  }
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    const Space& space = study.spaces()[strategy];
    const double reach = std::min(space.size(), static_cast<double>(tried.size() + 1));
    Rng rng(0);
    for (uint64_t index = 0; static_cast<double>(index) < reach; ++index) {
      Candidate candidate{strategy, space.First()};
      if (index > 0) candidate.choice = space.listed() ? space.At(index) : space.Sample(rng);
      const auto found = tried.find(candidate);
      if (found == tried.end()) return MakeBest(study, candidate, {});
      if (Failed(found->second)) continue;
      HONE_ASSIGN_OR_RETURN(StoredTrial stored, LoadTrial(store, study, found->second->trial.id()));
      return MakeBest(study, candidate, std::move(stored.trial));
    }
  }
  return NoWinnerError(study, current);
}

bool SameOutput(const std::vector<double>& a, const std::vector<double>& b) {
  constexpr double kTolerance = 1e-3;
  double scale = 0;
  for (const double value : a) scale += std::abs(value) / static_cast<double>(a.size());
  return std::isfinite(scale) && std::ranges::equal(a, b, [&](double x, double y) {
           return std::abs(x - y) <= kTolerance * (std::abs(x) + scale);
         });
}

}  // namespace

absl::StatusOr<std::optional<Winner>> FindWinner(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::vector<Promotion> promotions, store.Promotions(study));
  std::optional<Winner> winner;
  std::optional<absl::Duration> winner_median;
  std::set<int64_t> settled;  // Seen, or beaten by a later winner that still stands.
  for (const Promotion& promotion : promotions) {
    HONE_ASSIGN_OR_RETURN(StoredTrial stored, LoadTrial(store, study, promotion.trial_id));
    const std::optional<Candidate> candidate = study.Find(stored.strategy_key, stored.params());
    if (!candidate || Failed(&stored)) continue;
    const bool stands = settled.insert(promotion.trial_id).second;
    settled.insert(promotion.evidence.incumbent_trial_id());
    if (!stands || (winner && stored.median >= winner_median)) continue;
    winner_median = stored.median;
    winner = Winner{*candidate, std::move(stored.trial), promotion.evidence};
    if (promotion.own) break;
  }
  return winner;
}

absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(std::optional<Winner> winner, FindWinner(store, study));
  if (!winner) return FirstUnfailed(store, study);
  HONE_ASSIGN_OR_RETURN(v1::Best best,
                        MakeBest(study, winner->candidate, std::move(winner->trial)));
  best.set_provenance(v1::PROVENANCE_TUNED);
  *best.mutable_evidence() = std::move(winner->evidence);
  return best;
}

std::vector<v1::FailureGroup> GroupFailures(const std::vector<const StoredTrial*>& trials) {
  std::vector<v1::FailureGroup> groups;
  for (const StoredTrial* stored : trials) {
    if (!Failed(stored)) continue;
    auto group = std::ranges::find(groups, stored->trial.status(), &v1::FailureGroup::status);
    if (group == groups.end()) {
      group = groups.emplace(groups.end());
      group->set_status(stored->trial.status());
      *group->mutable_example() = stored->trial;
      group->mutable_example()->clear_samples();
    }
    group->set_count(group->count() + 1);
  }
  std::ranges::stable_sort(groups, std::greater(), &v1::FailureGroup::count);
  return groups;
}

absl::Status NoWinnerError(const Study& study, const std::vector<const StoredTrial*>& trials) {
  std::string message = absl::StrCat("no candidate of ", study.workload().name, " passed, of ",
                                     trials.size(), " tried");
  for (const v1::FailureGroup& group : GroupFailures(trials)) {
    absl::StrAppend(&message, "\n  ", FailureText(group));
  }
  if (const auto passed = std::ssize(trials) - std::ranges::count_if(trials, Failed); passed > 0) {
    absl::StrAppend(&message, "\n  ", passed,
                    " gave the right result, but the device's clock gave no usable time");
  }
  std::vector<const StoredTrial*> wrong = trials;
  std::erase_if(wrong, [](const StoredTrial* stored) { return stored->fingerprint.empty(); });
  const auto like_first = [&](const StoredTrial* stored) {
    return SameOutput(wrong[0]->fingerprint, stored->fingerprint);
  };
  if (wrong.size() > 1 && std::ranges::all_of(wrong, like_first)) {
    absl::StrAppend(&message, "\nThe ", wrong.size(),
                    " candidates that ran agree with each other but not with the reference: "
                    "check the reference and the tolerance");
  }
  return absl::FailedPreconditionError(message);
}

}  // namespace hone
