#include "daemon/tuning/confirm.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "core/base/status.h"
#include "core/stats/compare.h"
#include "core/stats/elimination.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/verdict.h"
#include "daemon/tuning/verification.h"

namespace hone {
namespace {

constexpr int kPlaces = 4;
constexpr int kLeastPlaces = 2;

// A final has enough rounds to show a difference even if the slower one wins the closest of them.
constexpr int kSpareRounds = 2;
constexpr int kLeastRounds = 8;
constexpr int kMostRounds = 200;

// The race and the final each get a share of the search's time, or this if it is more.
constexpr absl::Duration kLeastBudget = absl::Milliseconds(500);
constexpr int kRaceShare = 10;
constexpr int kFinalShare = 20;
// Finalists give up their places if the least rounds would take longer.
constexpr absl::Duration kLongFinal = absl::Seconds(10);
// A finalist that is far behind runs this many rounds, and then until it has taken this long. If
// each takes longer than the last of these, it runs one.
constexpr int kLeastOutpacedRounds = 3;
constexpr absl::Duration kOutpacedBudget = absl::Milliseconds(250);
constexpr absl::Duration kLongRun = absl::Seconds(1);

int RoundsNeeded(int finalist_count) {
  return std::max(kLeastRounds,
                  stats::LeastRounds(stats::ErrorRateAmong(finalist_count)) + kSpareRounds);
}

class Confirmer {
 public:
  Confirmer(TrialRecorder& recorder, Trial* incumbent, Trial* favorite, const JobOptions& options)
      : recorder_(recorder), incumbent_(incumbent), favorite_(favorite), rng_(options.seed) {
    const absl::Duration searched = recorder.Elapsed();
    final_budget_ = std::max(kLeastBudget, searched / kFinalShare);
    // Where noise hides the differences, the race may also have what the search left unspent.
    const absl::Duration unspent =
        options.budget == absl::InfiniteDuration() || !options.race_takes_unspent
            ? absl::ZeroDuration()
            : options.budget - searched;
    race_budget_ = std::max({kLeastBudget, searched / kRaceShare, unspent});
  }

  absl::StatusOr<v1::Promotion> Run() {
    // Each pass that ends without a winner has failed a trial, or found its clock useless.
    while (true) {
      HONE_RETURN_IF_ERROR(RequireAgreement(recorder_));
      const std::vector<Trial*> contenders = PickContenders(recorder_, race_budget_, untimeable_);
      if (contenders.empty() && recorder_.postponed_count() > 0) return recorder_.MachineError();
      if (contenders.empty()) return NoWinnerError(recorder_.study(), recorder_.StoredTrials());
      const absl::Duration least_cost =
          RoundsNeeded(kPlaces) * recorder_.SampleCost(*contenders[0]);
      const int places = static_cast<int>(
          std::clamp<double>(absl::FDivDuration(kLongFinal, least_cost), kLeastPlaces, kPlaces));
      HONE_ASSIGN_OR_RETURN(const Heat heat, RunRace(contenders, places));
      recorder_.Report(v1::PHASE_FINAL, nullptr, nullptr, heat.finishers);
      std::vector<Finalist> finalists = Qualify(heat);
      HONE_RETURN_IF_ERROR(RunFinal(finalists));
      HONE_RETURN_IF_ERROR(recorder_.Save());
      // No other may take its place for that.
      if (incumbent_ != nullptr && incumbent_->postponed) return recorder_.MachineError();
      if (std::ranges::all_of(finalists, &Finalist::outpaced)) continue;
      v1::Promotion promotion = Decide(finalists, Holder(), incumbent_, DefaultTrial());
      Trial& winner = *std::ranges::find(finalists, promotion.trial_id(), [](const Finalist& each) {
                         return each.trial->stored.trial.id();
                       })->trial;
      HONE_RETURN_IF_ERROR(Verify(recorder_, winner));
      if (!winner.failed()) return WithResults(std::move(promotion), winner.stored.trial);
      HONE_RETURN_IF_ERROR(RemoveFaultyLeaders(heat));
    }
  }

 private:
  struct Heat {
    std::vector<Trial*> ranking;
    int finishers = 0;
  };

  v1::Promotion WithResults(v1::Promotion promotion, v1::Trial winner) const {
    promotion.mutable_evidence()->set_recheck_count(winner.verification().recheck_count());
    *promotion.mutable_evidence()->mutable_race_check() = winner.verification().race_check();
    AddProfile(recorder_.study(), winner);
    *promotion.mutable_median_time() = winner.profile().median_time();
    if (winner.profile().has_energy()) {
      promotion.set_median_joules(winner.profile().energy().median_joules());
    }
    return promotion;
  }

  Trial* DefaultTrial() { return recorder_.Find(recorder_.study().default_candidate()); }

  // The trial that wins a tie.
  Trial* Holder() {
    for (Trial* trial : {incumbent_, favorite_}) {
      if (trial != nullptr && !trial->failed()) return trial;
    }
    return DefaultTrial();
  }

  absl::StatusOr<Heat> RunRace(const std::vector<Trial*>& contenders, int places) {
    const int count = static_cast<int>(contenders.size());
    recorder_.Report(v1::PHASE_RACE, nullptr, contenders[0], count);
    stats::Elimination elimination(count, places);
    const absl::Time start = recorder_.device().Now();
    double samples = 0;
    while (!elimination.finished()) {
      std::vector<int> order = elimination.running();
      std::ranges::shuffle(order, rng_);
      for (const int contender : order) {
        HONE_ASSIGN_OR_RETURN(const Outcome sample,
                              recorder_.Sample(*contenders[contender], v1::PHASE_RACE));
        sample.ok() ? elimination.Record(contender, recorder_.Score(sample))
                    : elimination.Withdraw(contender);
        ++samples;
      }
      elimination.EndRound(
          std::max(absl::FDivDuration(recorder_.device().Now() - start, race_budget_),
                   samples / count / kRaceSamplesPerContender));
    }
    HONE_RETURN_IF_ERROR(recorder_.Save());
    Heat heat{.finishers = std::max(1, static_cast<int>(elimination.running().size()))};
    for (const int contender : elimination.Ranking()) heat.ranking.push_back(contenders[contender]);
    return heat;
  }

  // Those that finished the race, and those that the winner is to be compared with. Their earlier
  // timings may have been disturbed, so only the final says how far behind they are.
  std::vector<Finalist> Qualify(const Heat& heat) {
    std::vector<Finalist> finalists;
    const auto admit = [&](Trial* trial) {
      if (trial != nullptr && trial->timed() && !untimeable_.contains(trial) &&
          std::ranges::count(finalists, trial, &Finalist::trial) == 0) {
        finalists.push_back({.trial = trial});
      }
    };
    for (Trial* trial : heat.ranking) {
      if (std::ssize(finalists) < heat.finishers) admit(trial);
    }
    if (finalists.empty()) return finalists;
    for (Trial* trial : {incumbent_, Holder(), DefaultTrial()}) admit(trial);
    return finalists;
  }

  // Verification is slow, so only the winner takes it. If it fails, its relatives are likely to,
  // and they are taken from the top of the ranking before the final is run again.
  absl::Status RemoveFaultyLeaders(const Heat& heat) {
    for (Trial* next : heat.ranking) {
      HONE_RETURN_IF_ERROR(CheckRaces(recorder_, *next));
      if (!next->failed()) HONE_RETURN_IF_ERROR(Verify(recorder_, *next));
      if (!next->failed()) break;
    }
    return absl::OkStatus();
  }

  // Leaves only the finalists that came through with times. The samples become FINAL ones only if
  // the rounds are completed.
  absl::Status RunFinal(std::vector<Finalist>& finalists) {
    std::vector<std::vector<Outcome>> samples(finalists.size());
    const absl::Status status = RunRounds(finalists, samples);
    for (size_t k = 0; k < finalists.size(); ++k) {
      int round = 0;
      for (const Outcome& sample : samples[k]) {
        recorder_.AddSample(*finalists[k].trial, sample,
                            status.ok() ? v1::PHASE_FINAL : v1::PHASE_RACE,
                            status.ok() ? ++round : 0);
      }
    }
    std::erase_if(finalists, [&](const Finalist& finalist) {
      const auto usable = [](double score) { return score > 0; };
      if (2 * std::ranges::count_if(finalist.scores, usable) <= std::ssize(finalist.scores)) {
        untimeable_.insert(finalist.trial);
      }
      return finalist.trial->failed() || untimeable_.contains(finalist.trial);
    });
    return status;
  }

  absl::Status RunRounds(std::vector<Finalist>& finalists,
                         std::vector<std::vector<Outcome>>& samples) {
    std::vector<size_t> order(finalists.size());
    std::iota(order.begin(), order.end(), 0);
    const int least_rounds = RoundsNeeded(static_cast<int>(finalists.size()));
    // The count depends on the clock alone, never on who is ahead.
    const absl::Time enough = recorder_.device().Now() + final_budget_;
    for (int round = 0; round < kMostRounds; ++round) {
      if (round >= least_rounds && recorder_.device().Now() >= enough) break;
      std::ranges::shuffle(order, rng_);
      for (const size_t k : order) {
        Finalist& finalist = finalists[k];
        if (finalist.trial->failed() || finalist.outpaced) continue;
        HONE_ASSIGN_OR_RETURN(Outcome sample, recorder_.Time(*finalist.trial));
        if (!sample.ok()) continue;
        finalist.scores.push_back(recorder_.Score(sample));
        finalist.shared.push_back(sample.shared.value_or(false));
        samples[k].push_back(std::move(sample));
      }
      for (Finalist& finalist : finalists) {
        finalist.outpaced = finalist.outpaced || MayLeave(finalist, finalists, least_rounds);
      }
    }
    return absl::OkStatus();
  }

  // Whether another has been far ahead of it in every round, and it has run enough of them. The
  // incumbent stays, since only unshared rounds may depose it.
  bool MayLeave(const Finalist& finalist, const std::vector<Finalist>& finalists,
                int least_rounds) const {
    const int rounds = static_cast<int>(finalist.scores.size());
    const absl::Duration cost = recorder_.SampleCost(*finalist.trial);
    if (finalist.trial == incumbent_ || rounds < (cost > kLongRun ? 1 : kLeastOutpacedRounds) ||
        (rounds < least_rounds && rounds * cost < kOutpacedBudget)) {
      return false;
    }
    return std::ranges::any_of(finalists, [&](const Finalist& other) {
      return std::ranges::equal(other.scores, finalist.scores,
                                [](double a, double b) { return a > 0 && kWidestBand * a < b; });
    });
  }

  TrialRecorder& recorder_;
  Trial* const incumbent_;
  Trial* const favorite_;
  Rng rng_;
  absl::Duration race_budget_;
  absl::Duration final_budget_;
  std::set<const Trial*> untimeable_;
};

}  // namespace

absl::StatusOr<v1::Promotion> Confirm(TrialRecorder& recorder, Trial* incumbent, Trial* favorite,
                                      const JobOptions& options) {
  return Confirmer(recorder, incumbent, favorite, options).Run();
}

}  // namespace hone
