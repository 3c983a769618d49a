#include "daemon/tuning/winner.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/votes.h"

namespace hone {
namespace {

struct PromotedTrial {
  StoredTrial stored;
  v1::Evidence evidence;
  // Whether it is a pin, or won in the version that was asked for.
  bool is_for_this_version = false;
};

absl::StatusOr<std::optional<PromotedTrial>> FindBestPromoted(
    ResultStore& store, const std::string& study_key, const Workload& workload,
    const std::function<bool(const StoredTrial&)>& is_current) {
  HONE_ASSIGN_OR_RETURN(std::vector<v1::ArchivedPromotion> promotions, store.Promotions(study_key));
  const auto is_of_this_version = [&](const v1::ArchivedPromotion& each) {
    return each.promotion().workload_id() == workload.id;
  };
  std::ranges::reverse(promotions);
  std::ranges::stable_partition(promotions, is_of_this_version);
  std::optional<PromotedTrial> best;
  // The trials that have been looked at, or that a later winner which is still valid has beaten.
  std::set<int64_t> passed_over;
  for (const v1::ArchivedPromotion& each : promotions) {
    const v1::Promotion& promotion = each.promotion();
    HONE_ASSIGN_OR_RETURN(StoredTrial stored,
                          store.Trial(study_key, promotion.trial_id(), Samples::kWithout));
    if (!stored.passed() || !is_current(stored)) continue;
    const bool is_unbeaten = passed_over.insert(promotion.trial_id()).second;
    passed_over.insert(promotion.evidence().incumbent_trial_id());
    if (!is_unbeaten || (best && stored.median_score >= best->stored.median_score)) continue;
    best = PromotedTrial{std::move(stored), promotion.evidence(), is_of_this_version(each)};
    if (is_of_this_version(each)) break;
  }
  return best;
}

std::optional<Candidate> CandidateOf(const Study& study, const StoredTrial& stored) {
  return study.Find(stored.strategy_key, stored.params());
}

}  // namespace

absl::StatusOr<std::optional<Winner>> FindWinner(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(store, study));
  const auto is_valid = [&](const StoredTrial& stored) {
    const std::optional<Candidate> candidate = CandidateOf(study, stored);
    return candidate && gate.MayKeepServing(*candidate, stored);
  };
  HONE_ASSIGN_OR_RETURN(const std::optional<PromotedTrial> promoted,
                        FindBestPromoted(store, study.key(), study.workload(), is_valid));
  if (!promoted) return std::nullopt;
  return Winner{*CandidateOf(study, promoted->stored), promoted->stored.trial.id(),
                promoted->evidence, promoted->is_for_this_version,
                promoted->stored.trial.has_verification()};
}

absl::StatusOr<std::optional<Winner>> FindPinned(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, store.Pin(study.key()));
  if (!pin) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored,
                        store.Trial(study.key(), *pin, Samples::kWithout));
  const std::optional<Candidate> candidate = CandidateOf(study, stored);
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(store, study));
  if (!candidate || !gate.MayKeepServing(*candidate, stored)) return std::nullopt;
  return Winner{
      .candidate = *candidate, .trial_id = *pin, .verified = stored.trial.has_verification()};
}

absl::StatusOr<std::optional<std::string>> RetiredPinNotice(ResultStore& store,
                                                            const Study& study) {
  HONE_ASSIGN_OR_RETURN(std::optional<int64_t> pin, store.Pin(study.key()));
  std::string key = study.key();
  // An edit of the buffers or the reference makes another study. That is news until it has a
  // winner.
  HONE_ASSIGN_OR_RETURN(const auto promotions, store.Promotions(key));
  HONE_ASSIGN_OR_RETURN(const auto pinned, store.PinnedStudies(study.workload().name));
  for (const StoredStudy& other : pinned) {
    if (pin || !promotions.empty() || other.basis == study.workload().basis ||
        other.sizes != study.sizes() || other.device.name() != study.device().name() ||
        other.cache_mode != study.cache_mode() || other.objective != study.objective()) {
      continue;
    }
    HONE_ASSIGN_OR_RETURN(pin, store.Pin(key = other.key));
  }
  if (!pin) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored, store.Trial(key, *pin, Samples::kWithout));
  if (key == study.key() && study.Find(stored.strategy_key, stored.params())) return std::nullopt;
  return absl::StrCat("an edit has retired the pin on trial ", *pin, " (",
                      CandidateText(stored.trial.strategy(), stored.trial.params()),
                      "), so the winner is served instead; `hone pin` sets a new one");
}

absl::StatusOr<Winner> FindPassed(ResultStore& store, const Study& study, int64_t trial_id) {
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored,
                        store.Trial(study.key(), trial_id, Samples::kWithout));
  const std::optional<Candidate> candidate = CandidateOf(study, stored);
  if (candidate && stored.passed()) return Winner{*candidate, trial_id};
  return FailedPrecondition(
      "trial ", trial_id,
      candidate ? " failed with " + StatusText(stored.trial.status()) : " is retired");
}

absl::StatusOr<std::optional<Winner>> WinnerOfNeighbor(ResultStore& store, const Study& study,
                                                       const Neighbor& neighbor) {
  const auto has_strategy = [&](const StoredTrial& stored) {
    return std::ranges::count(study.workload().strategies, stored.strategy_key, &Strategy::key) > 0;
  };
  if (study.needs_votes()) {
    HONE_ASSIGN_OR_RETURN(const auto trials, store.Trials(neighbor.study_key, Samples::kWithout));
    if (!CountCurrentVotes(study, trials).ok()) return std::nullopt;
  }
  std::optional<PromotedTrial> promoted;
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, store.Pin(neighbor.study_key));
  if (pin) {
    HONE_ASSIGN_OR_RETURN(StoredTrial pinned,
                          store.Trial(neighbor.study_key, *pin, Samples::kWithout));
    if (pinned.passed() && has_strategy(pinned))
      promoted = PromotedTrial{std::move(pinned), {}, /*is_for_this_version=*/true};
  }
  if (!promoted) {
    HONE_ASSIGN_OR_RETURN(
        promoted, FindBestPromoted(store, neighbor.study_key, study.workload(), has_strategy));
  }
  const std::optional<Candidate> candidate =
      promoted ? CandidateOf(study, promoted->stored) : std::nullopt;
  if (!candidate) return std::nullopt;
  return Winner{.candidate = *candidate, .is_for_this_version = promoted->is_for_this_version};
}

}  // namespace hone
