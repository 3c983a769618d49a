#include "daemon/tuning/decision.h"

#include <algorithm>

#include "core/stats/compare.h"
#include "core/stats/summary.h"

namespace hone {
namespace {

// The same rounds pick the winner and test it, so the allowed chance of a false claim is divided
// among all pairs of finalists.
stats::Comparison Compare(const std::vector<Finalist>& finalists, const Finalist& a,
                          const Finalist& b) {
  return stats::Compare(b.scores, a.scores,
                        stats::ErrorRateAmong(static_cast<int>(finalists.size())));
}

v1::Speedup ToSpeedup(const stats::Comparison& comparison) {
  v1::Speedup speedup;
  speedup.set_ratio(comparison.speedup);
  if (comparison.interval) {
    speedup.set_lower(comparison.interval->first);
    speedup.set_upper(comparison.interval->second);
  }
  speedup.set_verdict(v1::VERDICT_TIE);
  if (comparison.verdict == stats::Verdict::kFaster) speedup.set_verdict(v1::VERDICT_FASTER);
  if (comparison.verdict == stats::Verdict::kSlower) speedup.set_verdict(v1::VERDICT_SLOWER);
  return speedup;
}

const Finalist* Find(const std::vector<Finalist>& finalists, const Trial* trial) {
  const auto found = std::ranges::find(finalists, trial, &Finalist::trial);
  return found == finalists.end() ? nullptr : &*found;
}

// Zeroes the scores of the rounds on a shared device, so that comparisons leave those out.
Finalist WithoutSharedRounds(Finalist finalist) {
  for (size_t round = 0; round < finalist.shared.size(); ++round) {
    if (finalist.shared[round]) finalist.scores[round] = 0;
  }
  return finalist;
}

const Finalist& PickWinner(const std::vector<Finalist>& finalists, const Finalist* tie_winner,
                           bool is_incumbent) {
  const auto beats_tie_winner = [&](const Finalist& challenger) {
    const stats::Comparison comparison =
        is_incumbent
            ? Compare(finalists, WithoutSharedRounds(challenger), WithoutSharedRounds(*tie_winner))
            : Compare(finalists, challenger, *tie_winner);
    return comparison.verdict == stats::Verdict::kFaster;
  };
  std::vector<const Finalist*> eligible;
  for (const Finalist& finalist : finalists) {
    if (tie_winner == nullptr || beats_tie_winner(finalist)) eligible.push_back(&finalist);
  }
  if (eligible.empty() && tie_winner != nullptr) return *tie_winner;
  return **std::ranges::min_element(eligible, {}, &Finalist::median_score);
}

// If `other` left after too few rounds for an interval, the result has a ratio but no verdict.
v1::Speedup SpeedupOver(const std::vector<Finalist>& finalists, const Finalist& winner,
                        const Finalist& other) {
  v1::Speedup speedup = ToSpeedup(Compare(finalists, winner, other));
  if (other.left_early && !speedup.has_lower()) speedup.clear_verdict();
  return speedup;
}

}  // namespace

double Finalist::median_score() const {
  std::vector<double> usable = scores;
  std::erase_if(usable, [](double score) { return score <= 0; });
  return stats::Median(std::move(usable));
}

v1::Speedup SpeedupBetween(const Finalist& a, const Finalist& b) {
  return ToSpeedup(stats::Compare(b.scores, a.scores, stats::kFalseClaimRate));
}

v1::Promotion DecideWinner(const std::vector<Finalist>& finalists, const Trial* tie_winner,
                           const Trial* incumbent, const Trial* default_trial) {
  const Finalist* tie_finalist = Find(finalists, tie_winner);
  if (tie_finalist != nullptr && tie_finalist->left_early) tie_finalist = nullptr;
  const Finalist& winner = PickWinner(finalists, tie_finalist, tie_winner == incumbent);
  v1::Promotion promotion;
  promotion.set_trial_id(winner.trial->stored.trial.id());
  promotion.set_strategy(winner.trial->stored.trial.strategy());
  *promotion.mutable_params() = winner.trial->stored.trial.params();
  v1::Evidence& evidence = *promotion.mutable_evidence();
  if (incumbent != nullptr && incumbent != winner.trial && incumbent->timed()) {
    evidence.set_incumbent_trial_id(incumbent->stored.trial.id());
  }
  for (const Finalist& other : finalists) {
    if (&other == &winner) continue;
    const v1::Speedup speedup = SpeedupOver(finalists, winner, other);
    if (other.trial == default_trial) *evidence.mutable_speedup_over_default() = speedup;
    if (other.trial == incumbent) *evidence.mutable_speedup_over_incumbent() = speedup;
    if (speedup.verdict() == v1::VERDICT_FASTER || other.left_early) continue;
    const v1::Trial& trial = other.trial->stored.trial;
    v1::Tie& tie = *evidence.add_ties();
    tie.set_trial_id(trial.id());
    tie.set_strategy(trial.strategy());
    *tie.mutable_params() = trial.params();
    *tie.mutable_winner_speedup() = speedup;
  }
  return promotion;
}

}  // namespace hone
