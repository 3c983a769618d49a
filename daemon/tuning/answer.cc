#include "daemon/tuning/answer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "daemon/status/status.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr size_t kNeighborsTried = 16;

// A candidate that could be the answer.
struct Option {
  Candidate candidate;
  std::optional<int64_t> trial_id;  // If it has passed here.
  v1::Provenance provenance = v1::PROVENANCE_DEFAULT;
  Sizes neighbor_sizes;
  bool settled = false;  // As in Winner.
};

using Tried = std::map<Candidate, const StoredTrial*>;

// Nothing if the candidate has failed.
std::optional<Option> Consider(const Tried& tried, const Candidate& candidate) {
  const auto found = tried.find(candidate);
  if (found == tried.end()) return Option{candidate};
  if (!found->second->passed()) return std::nullopt;
  return Option{candidate, found->second->trial.id()};
}

std::optional<Option> FirstUnfailed(const Study& study, const Tried& tried) {
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    const Space& space = study.spaces()[strategy];
    const double reach = std::min(space.size(), static_cast<double>(tried.size() + 1));
    Rng rng(0);
    for (uint64_t index = 0; static_cast<double>(index) < reach; ++index) {
      Candidate candidate{strategy, space.First()};
      if (index > 0) candidate.choice = space.listed() ? space.At(index) : space.Sample(rng);
      if (std::optional<Option> option = Consider(tried, candidate)) return option;
    }
  }
  return std::nullopt;
}

// For a study without a winner, the best first. Never empty.
absl::StatusOr<std::vector<Option>> ListOptions(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        store.Trials(study.key(), Samples::kWithout));
  Tried tried;
  std::vector<const StoredTrial*> current;
  for (const StoredTrial& stored : trials) {
    if (const auto candidate = study.Find(stored.strategy_key, stored.params())) {
      tried[*candidate] = current.emplace_back(&stored);
    }
  }
  std::vector<Option> options;
  HONE_ASSIGN_OR_RETURN(const std::vector<Neighbor> neighbors,
                        store.Neighbors(study, kNeighborsTried));
  for (const Neighbor& neighbor : neighbors) {
    HONE_ASSIGN_OR_RETURN(const std::optional<Winner> winner, BorrowWinner(store, study, neighbor));
    const std::optional<Option> option = winner ? Consider(tried, winner->candidate) : std::nullopt;
    if (option && study.PlanOf(winner->candidate).ok()) {
      options.push_back({winner->candidate, option->trial_id, v1::PROVENANCE_NEIGHBOR,
                         neighbor.sizes, winner->settled});
    }
  }
  if (std::optional<Option> option = FirstUnfailed(study, tried)) options.push_back(*option);
  if (options.empty()) return NoWinnerError(study, current);
  return options;
}

absl::StatusOr<Answer> MakeAnswer(ResultStore& store, const Study& study, const Option& option) {
  Answer answer{option.candidate};
  v1::Best& best = answer.best;
  best.set_strategy(study.StrategyOf(option.candidate).name);
  const Params params = study.ParamsOf(option.candidate);
  best.mutable_params()->insert(params.begin(), params.end());
  best.set_provenance(option.provenance);
  best.mutable_neighbor_sizes()->insert(option.neighbor_sizes.begin(), option.neighbor_sizes.end());
  HONE_ASSIGN_OR_RETURN(*best.mutable_plan(), study.PlanOf(option.candidate));
  best.set_reference(study.reference_kind());
  if (const std::optional<v1::Plan>& reference = study.reference();
      reference && reference->bands_size() > 1) {
    best.set_reference_band_count(reference->bands_size());
  }
  best.set_is_default(option.candidate == study.default_candidate());
  if (!option.trial_id) return answer;

  HONE_ASSIGN_OR_RETURN(StoredTrial stored,
                        store.Trial(study.key(), *option.trial_id, Samples::kWith));
  best.set_checked(true);
  best.set_trial_id(*option.trial_id);
  AddProfile(study, stored.trial);
  if (stored.trial.has_profile()) *best.mutable_profile() = stored.trial.profile();
  if (stored.trial.has_accuracy()) *best.mutable_accuracy() = stored.trial.accuracy();
  return answer;
}

absl::StatusOr<std::optional<v1::StandIn>> FindStandIn(const Study& study,
                                                       const std::vector<Option>& options) {
  v1::StandIn stand_in;
  for (const Option& option : options) {
    if (!option.trial_id) continue;
    stand_in.set_trial_id(*option.trial_id);
    stand_in.set_strategy(study.StrategyOf(option.candidate).name);
    const Params params = study.ParamsOf(option.candidate);
    stand_in.mutable_params()->insert(params.begin(), params.end());
    HONE_ASSIGN_OR_RETURN(*stand_in.mutable_plan(), study.PlanOf(option.candidate));
    return stand_in;
  }
  if (!study.reference()) return std::nullopt;
  *stand_in.mutable_plan() = *study.reference();
  return stand_in;
}

absl::StatusOr<Answer> Improvise(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::vector<Option> options, ListOptions(store, study));
  HONE_ASSIGN_OR_RETURN(Answer answer, MakeAnswer(store, study, options[0]));
  if (!answer.best.checked()) {
    HONE_ASSIGN_OR_RETURN(answer.stand_in, FindStandIn(study, options));
  }
  answer.needs_search = std::ranges::none_of(options, [&](const Option& option) {
    return option.settled && BucketOf(option.neighbor_sizes) == BucketOf(study.sizes());
  });
  return answer;
}

}  // namespace

absl::StatusOr<Answer> FindAnswer(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::optional<Winner> pinned, FindPinned(store, study));
  if (pinned) {
    return MakeAnswer(store, study, {pinned->candidate, pinned->trial_id, v1::PROVENANCE_PINNED});
  }
  HONE_ASSIGN_OR_RETURN(const std::optional<Winner> winner, FindWinner(store, study));
  if (!winner) return Improvise(store, study);
  HONE_ASSIGN_OR_RETURN(
      Answer answer,
      MakeAnswer(store, study, {winner->candidate, winner->trial_id, v1::PROVENANCE_TUNED}));
  *answer.best.mutable_evidence() = winner->evidence;
  answer.needs_search = !winner->settled;
  return answer;
}

absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(Answer answer, FindAnswer(store, study));
  return std::move(answer.best);
}

absl::StatusOr<v1::Best> DescribeTrial(ResultStore& store, const Study& study, int64_t trial_id) {
  HONE_ASSIGN_OR_RETURN(const Winner trial, FindPassed(store, study, trial_id));
  HONE_ASSIGN_OR_RETURN(
      Answer answer,
      MakeAnswer(store, study, {trial.candidate, trial_id, v1::PROVENANCE_UNSPECIFIED}));
  return std::move(answer.best);
}

std::string BucketOf(const Sizes& sizes) {
  std::string bucket;
  for (const auto& [name, value] : sizes) {
    absl::StrAppend(&bucket, value == 0 ? -1 : std::lround(std::log2(static_cast<double>(value))),
                    ",");
  }
  return bucket;
}

}  // namespace hone
