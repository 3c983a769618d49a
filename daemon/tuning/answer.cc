#include "daemon/tuning/answer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/range/bound_member.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/verification.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr size_t kNeighborsTried = 16;

// A candidate that could be the answer.
struct PossibleAnswer {
  Candidate candidate;
  std::optional<int64_t> trial_id;  // Set if the candidate may be served as checked.
  v1::Provenance provenance = v1::PROVENANCE_DEFAULT;
  Sizes neighbor_sizes;
  bool is_for_this_version = false;  // As in Winner.
  int member = -1;                   // Its position in the portfolio, if it is selected.
};

// Whether each size is within half a doubling of the other's, so that one search serves both.
bool AreAlike(const Sizes& a, const Sizes& b) {
  return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
    return DoublingsBetween({&one.second, 1}, {&other.second, 1}) <= 0.5;
  });
}

absl::StatusOr<Answer> MakeAnswer(ResultStore& store, const Study& study,
                                  const PossibleAnswer& possible) {
  Answer answer{.candidate = possible.candidate};
  v1::Best& best = answer.best;
  best.set_strategy(study.StrategyOf(possible.candidate).name);
  const Params params = study.ParamsOf(possible.candidate);
  best.mutable_params()->insert(params.begin(), params.end());
  best.set_provenance(possible.provenance);
  best.mutable_neighbor_sizes()->insert(possible.neighbor_sizes.begin(),
                                        possible.neighbor_sizes.end());
  HONE_ASSIGN_OR_RETURN(*best.mutable_plan(), study.PlanOf(possible.candidate));
  best.set_reference(study.reference_kind());
  if (const std::optional<v1::Plan>& reference = study.reference();
      reference && reference->bands_size() > 1) {
    best.set_reference_band_count(reference->bands_size());
  }
  best.set_is_default(possible.candidate == study.default_candidate());
  if (!possible.trial_id) return answer;

  HONE_ASSIGN_OR_RETURN(StoredTrial stored,
                        store.Trial(study.key(), *possible.trial_id, Samples::kWith));
  best.set_checked(true);
  best.set_trial_id(*possible.trial_id);
  AddProfile(study, stored.trial);
  if (stored.trial.has_profile()) *best.mutable_profile() = stored.trial.profile();
  if (stored.trial.has_accuracy()) *best.mutable_accuracy() = stored.trial.accuracy();
  if (stored.trial.has_prepare_time()) *best.mutable_prepare_time() = stored.trial.prepare_time();
  if (stored.trial.has_verification()) *best.mutable_verification() = stored.trial.verification();
  return answer;
}

bool Prepares(const Study& study, const Candidate& candidate) {
  return !study.StrategyOf(candidate).prepare.empty();
}

// Finds the answer for a study that has neither a pin nor a winner to serve, and the plan for
// callers who cannot use a prepared one.
class FallbackFinder {
 public:
  FallbackFinder(ResultStore& store, const Study& study, const Gate& gate,
                 const std::vector<StoredTrial>& trials, const ServedPortfolio* portfolio)
      : store_(store), study_(study), gate_(gate), portfolio_(portfolio) {
    for (const StoredTrial& stored : trials) {
      if (const auto candidate = study.Find(stored.strategy_key, stored.params())) {
        tried_[*candidate] = current_.emplace_back(&stored);
      }
    }
  }

  absl::StatusOr<Answer> Run() const {
    HONE_ASSIGN_OR_RETURN(const std::vector<PossibleAnswer> possibilities, ListPossibilities());
    HONE_ASSIGN_OR_RETURN(Answer answer, possibilities.empty()
                                             ? NoAnswer()
                                             : MakeAnswer(store_, study_, possibilities[0]));
    const auto is_tuned_nearby = [&](const PossibleAnswer& possible) {
      return possible.member >= 0 ||
             (possible.is_for_this_version && AreAlike(possible.neighbor_sizes, study_.sizes()));
    };
    answer.needs_search =
        !possibilities.empty() && std::ranges::none_of(possibilities, is_tuned_nearby);
    if (study_.lacks_data()) return WithoutData(possibilities);
    if (!possibilities.empty() && possibilities[0].member >= 0) {
      DescribeMember(possibilities[0].member, answer);
    }
    if (study_.workload().holds_constants) {  // The application has asked for a winner of its own.
      answer.needs_search = !possibilities.empty();
      answer.needs_range = false;
    }
    const auto served = std::ranges::find_if(possibilities, [](const PossibleAnswer& possible) {
      return possible.trial_id.has_value();
    });
    answer.runs_untuned =
        served == possibilities.end() || served->provenance == v1::PROVENANCE_DEFAULT;
    if (answer.best.checked()) return WithUnprepared(std::move(answer));
    if (!possibilities.empty()) answer.to_check = answer.candidate;
    HONE_RETURN_IF_ERROR(AddStandIn(served == possibilities.end() ? nullptr : &*served, answer));
    return answer;
  }

  // `answer` has been checked.
  absl::StatusOr<Answer> WithUnprepared(Answer answer) const {
    if (!Prepares(study_, answer.candidate) || answer.to_check) return answer;
    HONE_ASSIGN_OR_RETURN(const std::optional<PossibleAnswer> possible,
                          FindUnprepared(answer.best.provenance()));
    if (!possible) return answer;
    HONE_ASSIGN_OR_RETURN(Answer other, MakeAnswer(store_, study_, *possible));
    const v1::Best& best = answer.best;
    if (best.has_profile() && best.has_prepare_time() &&
        FromProto(other.best.profile().median_time()) >
            FromProto(best.profile().median_time()) + FromProto(best.prepare_time())) {
      return answer;
    }
    if (!other.best.checked()) {
      answer.to_check = possible->candidate;
      if (possible->member >= 0)
        answer.member_to_check = portfolio_->message().members(possible->member);
    }
    answer.unprepared = std::move(other.best);
    return answer;
  }

 private:
  // Of the candidates that prepare nothing: the first member, or else the fastest where the answer
  // was tuned, or else the first written.
  absl::StatusOr<std::optional<PossibleAnswer>> FindUnprepared(v1::Provenance provenance) const {
    if (portfolio_ != nullptr) {
      Ranking ranking = portfolio_->selector().Rank(ValuesOf(study_.sizes()));
      while (std::optional<PossibleAnswer> member = NextMember(ranking)) {
        if (!Prepares(study_, member->candidate)) return member;
      }
    }
    std::multimap<double, Candidate> by_score;
    const auto add_if_passed = [&](const StoredTrial& stored) {
      const std::optional<Candidate> here = study_.Find(stored.strategy_key, stored.params());
      if (here && stored.passed()) by_score.emplace(stored.median_score.value_or(HUGE_VAL), *here);
    };
    if (provenance == v1::PROVENANCE_NEIGHBOR) {
      HONE_ASSIGN_OR_RETURN(const std::vector<Neighbor> nearest, store_.Neighbors(study_, 1));
      for (const Neighbor& each : nearest) {
        HONE_ASSIGN_OR_RETURN(const auto trials, store_.Trials(each.study_key, Samples::kWithout));
        std::ranges::for_each(trials, add_if_passed);
      }
    } else {
      for (const StoredTrial* stored : current_) add_if_passed(*stored);
    }
    for (int strategy = 0; const Space& space : study_.spaces()) {
      if (!space.empty()) by_score.emplace(HUGE_VAL, Candidate{strategy, space.First()});
      ++strategy;
    }
    for (const auto& [score, candidate] : by_score) {
      std::optional<PossibleAnswer> possible = UnlessBarred(candidate);
      if (!possible || Prepares(study_, candidate) || !study_.PlanOf(candidate).ok()) continue;
      possible->provenance = provenance;
      return possible;
    }
    return std::nullopt;
  }

  // Takes members from the ranking until one is valid here, and is not barred.
  std::optional<PossibleAnswer> NextMember(Ranking& ranking) const {
    for (int member = 0; (member = ranking.Next()) >= 0;) {
      const std::optional<Candidate> candidate = portfolio_->CandidateIn(study_, member);
      const auto possible = candidate ? UnlessBarred(*candidate) : std::nullopt;
      if (!possible || !study_.PlanOf(*candidate).ok()) continue;
      return {{*candidate, possible->trial_id, v1::PROVENANCE_SELECTED, {}, false, member}};
    }
    return std::nullopt;
  }

  absl::StatusOr<bool> HasPassedOnAllData(const Candidate& candidate) const {
    std::vector<std::string> datasets = NamesOf(study_.workload().datasets);
    if (datasets.empty()) datasets.emplace_back();  // The files of its default sizes.
    const Member member = MemberOf(study_, candidate);
    for (const std::string& dataset : datasets) {
      const auto other = study_.AtSizes({}, Listing::kFirstOnly, dataset);
      if (!other.ok()) return false;
      HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(store_, **other));
      HONE_ASSIGN_OR_RETURN(const auto trials, store_.Trials((*other)->key(), Samples::kWithout));
      const auto has_passed = [&](const StoredTrial& stored) {
        const std::optional<Candidate> there = (*other)->Find(stored.strategy_key, stored.params());
        if (!there) return false;
        const Member same = MemberOf(**other, *there);
        return same.strategy == member.strategy && same.params == member.params &&
               gate.MayServe(*there, stored);
      };
      if (std::ranges::none_of(trials, has_passed)) return false;
    }
    return true;
  }

  // Nothing can be checked here, so the answer asks for no work, and the reference stands in for
  // good.
  absl::StatusOr<Answer> WithoutData(const std::vector<PossibleAnswer>& possibilities) const {
    Answer answer{.failure = FailedPrecondition("no candidate of ", study_.workload().name,
                                                " has passed on all of its data")};
    for (const PossibleAnswer& possible : possibilities) {
      HONE_ASSIGN_OR_RETURN(const bool has_passed, HasPassedOnAllData(possible.candidate));
      if (!has_passed && &possible != possibilities.data()) continue;
      HONE_ASSIGN_OR_RETURN(answer, MakeAnswer(store_, study_, possible));
      answer.best.set_checked_in_range(has_passed);
      if (has_passed) break;
    }
    HONE_RETURN_IF_ERROR(AddStandIn(nullptr, answer));
    return answer;
  }

  bool HasFailed(const Candidate& candidate) const {
    const auto found = tried_.find(candidate);
    return found != tried_.end() && !found->second->passed();
  }

  // Gives nothing if the gate bars the candidate.
  std::optional<PossibleAnswer> UnlessBarred(const Candidate& candidate) const {
    const auto found = tried_.find(candidate);
    if (found == tried_.end()) {
      return gate_.RaceCheckFailureOf(candidate) == nullptr
                 ? std::optional(PossibleAnswer{candidate})
                 : std::nullopt;
    }
    if (gate_.MayServe(candidate, *found->second))
      return PossibleAnswer{candidate, found->second->trial.id()};
    return gate_.IsEligible(candidate, *found->second) ? std::optional(PossibleAnswer{candidate})
                                                       : std::nullopt;
  }

  void DescribeMember(int position, Answer& answer) const {
    const v1::Portfolio& portfolio = portfolio_->message();
    const SizeValues sizes = ValuesOf(study_.sizes());
    std::vector<int64_t> buffer_bytes;
    for (const auto& setup : study_.buffers()) buffer_bytes.push_back(setup.buffer().size_bytes());
    answer.best.set_checked_in_range(portfolio_->IsTrusted(position, sizes, buffer_bytes));
    if (!answer.best.checked()) answer.member_to_check = portfolio.members(position);
    answer.needs_range = portfolio.workload_id() != study_.workload().id ||
                         !Holds(portfolio.spans(), sizes) ||
                         (!answer.best.checked() && !portfolio_->IsTrainedNear(sizes));
  }

  // Lists the first member that is valid here. If that is unchecked, it adds the fastest trial that
  // may be served, which is usually the member that an earlier selector chose.
  std::vector<PossibleAnswer> ListMembers() const {
    std::vector<PossibleAnswer> members;
    if (portfolio_ == nullptr) return members;
    Ranking ranking = portfolio_->selector().Rank(ValuesOf(study_.sizes()));
    while (std::optional<PossibleAnswer> member = NextMember(ranking)) {
      members.push_back(*std::move(member));
      if (!study_.lacks_data()) break;
    }
    if (members.empty() || members[0].trial_id || study_.lacks_data()) return members;
    double fastest = HUGE_VAL;
    for (const auto& [candidate, stored] : tried_) {
      if (!gate_.MayServe(candidate, *stored) ||
          stored->median_score.value_or(HUGE_VAL) >= fastest) {
        continue;
      }
      fastest = *stored->median_score;
      const bool is_default = candidate == study_.default_candidate();
      members.resize(1);
      members.push_back({candidate, stored->trial.id(),
                         is_default ? v1::PROVENANCE_DEFAULT : v1::PROVENANCE_SELECTED});
    }
    return members;
  }

  // Lists the possible answers, the best first.
  absl::StatusOr<std::vector<PossibleAnswer>> ListPossibilities() const {
    std::vector<PossibleAnswer> possibilities = ListMembers();
    if (!possibilities.empty()) return possibilities;
    HONE_ASSIGN_OR_RETURN(const std::vector<Neighbor> neighbors,
                          store_.Neighbors(study_, kNeighborsTried));
    for (const Neighbor& neighbor : neighbors) {
      HONE_ASSIGN_OR_RETURN(const std::optional<Winner> winner,
                            WinnerOfNeighbor(store_, study_, neighbor));
      const std::optional<PossibleAnswer> possible =
          winner ? UnlessBarred(winner->candidate) : std::nullopt;
      if (possible && study_.PlanOf(winner->candidate).ok()) {
        possibilities.push_back({winner->candidate, possible->trial_id, v1::PROVENANCE_NEIGHBOR,
                                 neighbor.sizes, winner->is_for_this_version});
      }
    }
    const std::optional<Candidate> first =
        study_.FirstWritten(tried_.size() + gate_.race_check_failure_count(),
                            [&](const Candidate& candidate) { return !UnlessBarred(candidate); });
    if (const std::optional<PossibleAnswer> possible =
            first ? UnlessBarred(*first) : std::nullopt) {
      possibilities.push_back(*possible);
    }
    return possibilities;
  }

  // A candidate that is barred but has not failed here failed the race check at other sizes. A full
  // race check at these sizes may still let it be served.
  absl::StatusOr<Answer> NoAnswer() const {
    Answer answer{.failure = NoWinnerError(study_, current_, study_.workload().name)};
    answer.to_check = study_.FirstWritten(
        tried_.size(), [&](const Candidate& candidate) { return HasFailed(candidate); });
    if (const RaceCheckFailure* failure =
            answer.to_check ? gate_.RaceCheckFailureOf(*answer.to_check) : nullptr) {
      answer.failure = FailedPrecondition("no candidate of ", study_.workload().name,
                                          " may be served yet: ", RaceCheckFailureText(*failure));
    }
    return answer;
  }

  // `checked` is the first possible answer that has been checked, or null.
  absl::Status AddStandIn(const PossibleAnswer* checked, Answer& answer) const {
    if (checked != nullptr) {
      v1::StandIn& stand_in = answer.stand_in.emplace();
      stand_in.set_trial_id(checked->trial_id.value_or(0));
      stand_in.set_strategy(study_.StrategyOf(checked->candidate).name);
      const Params params = study_.ParamsOf(checked->candidate);
      stand_in.mutable_params()->insert(params.begin(), params.end());
      HONE_ASSIGN_OR_RETURN(*stand_in.mutable_plan(), study_.PlanOf(checked->candidate));
      return absl::OkStatus();
    }
    HONE_ASSIGN_OR_RETURN(const std::string failure, store_.ReferenceFailure(study_.key()));
    const std::optional<v1::Plan>& reference = study_.reference();
    const std::optional<Candidate>& candidate = study_.reference_candidate();
    if (!failure.empty()) {
      answer.failure = FailedPrecondition(failure);
    } else if (reference && (!candidate || UnlessBarred(*candidate))) {
      *answer.stand_in.emplace().mutable_plan() = *reference;
    }
    return absl::OkStatus();
  }

  ResultStore& store_;
  const Study& study_;
  const Gate& gate_;
  const ServedPortfolio* const portfolio_;  // Null if there is none.
  std::map<Candidate, const StoredTrial*> tried_;
  std::vector<const StoredTrial*> current_;
};

absl::StatusOr<Answer> ChooseAnswer(ResultStore& store, const Study& study, const Gate& gate) {
  if (!gate.disagreement().ok()) return Answer{.failure = gate.disagreement()};
  HONE_ASSIGN_OR_RETURN(std::optional<Winner> winner, FindPinned(store, study));
  const bool is_pinned = winner.has_value();
  if (!is_pinned) {
    HONE_ASSIGN_OR_RETURN(winner, FindWinner(store, study));
  }
  if (!winner) {
    HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                          store.Trials(study.key(), Samples::kWithout));
    HONE_ASSIGN_OR_RETURN(const auto portfolio, store.ranges().Portfolio(study));
    return FallbackFinder(store, study, gate, trials, portfolio ? &*portfolio : nullptr).Run();
  }
  const v1::Provenance provenance = is_pinned ? v1::PROVENANCE_PINNED : v1::PROVENANCE_TUNED;
  HONE_ASSIGN_OR_RETURN(
      Answer answer, MakeAnswer(store, study, {winner->candidate, winner->trial_id, provenance}));
  if (!is_pinned) *answer.best.mutable_evidence() = winner->evidence;
  if (!winner->verified) answer.to_check = winner->candidate;
  answer.needs_search = !winner->is_for_this_version;
  if (is_pinned || !Prepares(study, answer.candidate)) return answer;
  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        store.Trials(study.key(), Samples::kWithout));
  return FallbackFinder(store, study, gate, trials, nullptr).WithUnprepared(std::move(answer));
}

// The pinned candidate or the last winner, if it has passed but may not be served until it has been
// verified.
absl::StatusOr<std::optional<Candidate>> FindAwaitingVerification(ResultStore& store,
                                                                  const Study& study,
                                                                  const Gate& gate) {
  if (!gate.disagreement().ok()) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(std::optional<int64_t> id, store.Pin(study.key()));
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::ArchivedPromotion> promotions,
                        store.Promotions(study.key()));
  if (!id && !promotions.empty()) id = promotions.back().promotion().trial_id();
  if (!id) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored, store.Trial(study.key(), *id, Samples::kWithout));
  std::optional<Candidate> candidate = study.Find(stored.strategy_key, stored.params());
  if (!candidate || !stored.passed() || gate.MayKeepServing(*candidate, stored))
    return std::nullopt;
  return candidate;
}

}  // namespace

absl::StatusOr<Answer> FindAnswer(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(store, study));
  HONE_ASSIGN_OR_RETURN(Answer answer, ChooseAnswer(store, study, gate));
  HONE_ASSIGN_OR_RETURN(std::optional<Candidate> awaiting,
                        FindAwaitingVerification(store, study, gate));
  if (awaiting) {
    answer.to_check = std::move(awaiting);
    answer.member_to_check.reset();
  }
  return answer;
}

absl::StatusOr<v1::Best> FindBest(ResultStore& store, const Study& study) {
  HONE_ASSIGN_OR_RETURN(Answer answer, FindAnswer(store, study));
  HONE_RETURN_IF_ERROR(answer.failure);
  return std::move(answer.best);
}

absl::StatusOr<v1::Best> DescribeTrial(ResultStore& store, const Study& study, int64_t trial_id) {
  HONE_ASSIGN_OR_RETURN(const Winner trial, FindPassed(store, study, trial_id));
  HONE_ASSIGN_OR_RETURN(
      Answer answer,
      MakeAnswer(store, study, {trial.candidate, trial_id, v1::PROVENANCE_UNSPECIFIED}));
  return std::move(answer.best);
}

}  // namespace hone
