#include "daemon/tuning/verdict.h"

#include <algorithm>

#include "daemon/stats/compare.h"

namespace hone {
namespace {

// The chance of a false claim is shared between all pairs that the winner could be compared in.
stats::Comparison Compare(const std::vector<Finalist>& finalists, const Finalist& a,
                          const Finalist& b) {
  const double rivals = std::max(1.0, static_cast<double>(finalists.size()) - 1);
  return stats::Compare(b.times, a.times, stats::kFalseClaimRate / rivals);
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

// Comparisons leave out a round whose time is not positive.
Finalist Unshared(Finalist finalist) {
  for (size_t round = 0; round < finalist.shared.size(); ++round) {
    if (finalist.shared[round]) finalist.times[round] = absl::ZeroDuration();
  }
  return finalist;
}

const Finalist& PickWinner(const std::vector<Finalist>& finalists, const Finalist* holder,
                           bool holder_is_incumbent) {
  const auto beats_holder = [&](const Finalist& challenger) {
    const stats::Comparison comparison =
        holder_is_incumbent ? Compare(finalists, Unshared(challenger), Unshared(*holder))
                            : Compare(finalists, challenger, *holder);
    return comparison.verdict == stats::Verdict::kFaster;
  };
  std::vector<const Finalist*> eligible;
  for (const Finalist& finalist : finalists) {
    if (holder == nullptr || beats_holder(finalist)) eligible.push_back(&finalist);
  }
  if (eligible.empty() && holder != nullptr) return *holder;
  return **std::ranges::min_element(eligible, {},
                                    [](const Finalist* each) { return each->trial->median(); });
}

// Over a trial that was not in the final, the ratio of the medians, without a verdict.
v1::Speedup SpeedupOver(const std::vector<Finalist>& finalists, const Finalist& winner,
                        const Trial& other) {
  if (const Finalist* rival = Find(finalists, &other)) {
    return ToSpeedup(Compare(finalists, winner, *rival));
  }
  v1::Speedup speedup;
  speedup.set_ratio(absl::FDivDuration(other.median(), winner.trial->median()));
  return speedup;
}

}  // namespace

v1::Speedup SpeedupBetween(const Finalist& a, const Finalist& b) {
  return ToSpeedup(stats::Compare(b.times, a.times, stats::kFalseClaimRate));
}

v1::Promotion Decide(const std::vector<Finalist>& finalists, const Trial* holder,
                     const Trial* incumbent, const Trial* default_trial) {
  const Finalist& winner = PickWinner(finalists, Find(finalists, holder), holder == incumbent);
  v1::Promotion promotion;
  promotion.set_trial_id(winner.trial->stored.trial.id());
  promotion.set_strategy(winner.trial->stored.trial.strategy());
  *promotion.mutable_params() = winner.trial->stored.trial.params();
  v1::Evidence& evidence = *promotion.mutable_evidence();
  evidence.set_recheck_count(winner.recheck_count);
  const auto is_rival = [&](const Trial* trial) {
    return trial != nullptr && trial != winner.trial && trial->timed();
  };
  if (is_rival(default_trial)) {
    *evidence.mutable_speedup_over_default() = SpeedupOver(finalists, winner, *default_trial);
  }
  if (is_rival(incumbent)) {
    evidence.set_incumbent_trial_id(incumbent->stored.trial.id());
    *evidence.mutable_speedup_over_incumbent() = SpeedupOver(finalists, winner, *incumbent);
  }
  for (const Finalist& other : finalists) {
    if (&other == &winner) continue;
    const v1::Speedup speedup = SpeedupOver(finalists, winner, *other.trial);
    if (speedup.verdict() == v1::VERDICT_FASTER) continue;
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
