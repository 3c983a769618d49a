#include "daemon/tuning/confirm.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/base/status.h"
#include "core/stats/compare.h"
#include "core/stats/elimination.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/decision.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/verification.h"

namespace hone {
namespace {

// The number of contenders that the elimination leaves.
constexpr int kMostFinalists = 4;
constexpr int kLeastFinalists = 2;

// A final has enough rounds to show a difference even if the slower finalist wins the closest
// rounds.
constexpr int kSpareRounds = 2;
constexpr int kLeastRounds = 8;
constexpr int kMostRounds = 200;

// The elimination and the final each get the search's time divided by their divisor, but at least
// kLeastBudget.
constexpr absl::Duration kLeastBudget = absl::Milliseconds(500);
constexpr int kEliminationDivisor = 10;
constexpr int kFinalDivisor = 20;
// If the fewest rounds of a final would take longer than this, the elimination leaves fewer
// finalists.
constexpr absl::Duration kLongFinal = absl::Seconds(10);
// A finalist that is far behind may leave once it has run kRoundsBeforeLeaving rounds and has used
// kTimeBeforeLeaving. If one run takes longer than kLongRun, one round is enough.
constexpr int kRoundsBeforeLeaving = 3;
constexpr absl::Duration kTimeBeforeLeaving = absl::Milliseconds(250);
constexpr absl::Duration kLongRun = absl::Seconds(1);
// A lone finalist with such runs needs only these rounds, for its profile.
constexpr int kLeastRoundsAlone = 3;

int RoundsNeeded(int finalist_count) {
  return std::max(kLeastRounds,
                  stats::LeastRounds(stats::ErrorRateAmong(finalist_count)) + kSpareRounds);
}

class WinnerChooser {
 public:
  WinnerChooser(TrialRecorder& recorder, Trial* incumbent, Trial* preferred, bool may_take_unspent)
      : recorder_(recorder),
        incumbent_(incumbent),
        preferred_(preferred),
        rng_(recorder.options().seed) {
    const JobOptions& options = recorder.options();
    const absl::Duration searched = recorder.Elapsed();
    final_budget_ = std::max(kLeastBudget, searched / kFinalDivisor);
    // Where noise hides the differences, the elimination may also use what the search left unspent.
    const bool takes_unspent = may_take_unspent && options.elimination_takes_unspent &&
                               options.budget != absl::InfiniteDuration();
    const absl::Duration unspent = takes_unspent ? options.budget - searched : absl::ZeroDuration();
    elimination_budget_ = std::max({kLeastBudget, searched / kEliminationDivisor, unspent});
  }

  absl::StatusOr<v1::Promotion> Run() {
    // This ends, since each pass without a winner has failed a trial or found one that cannot be
    // timed.
    while (true) {
      HONE_RETURN_IF_ERROR(RequireAgreement(recorder_));
      const std::vector<Trial*> contenders =
          PickContenders(recorder_, elimination_budget_, untimeable_);
      if (contenders.empty() && recorder_.postponed_count() > 0) return recorder_.MachineError();
      if (contenders.empty()) return recorder_.NoWinnerError();
      const absl::Duration least_cost =
          RoundsNeeded(kMostFinalists) * recorder_.SampleCost(*contenders[0]);
      const int finalist_count = static_cast<int>(std::clamp<double>(
          absl::FDivDuration(kLongFinal, least_cost), kLeastFinalists, kMostFinalists));
      ExpectRaceChecks(recorder_, absl::MakeSpan(contenders).subspan(0, 2 * finalist_count));
      HONE_ASSIGN_OR_RETURN(const EliminationResult result,
                            RunElimination(contenders, finalist_count));
      ExpectRaceChecks(recorder_,
                       absl::MakeSpan(result.ranking).subspan(0, result.remaining_count));
      recorder_.Report(v1::PHASE_FINAL, nullptr, nullptr, result.remaining_count);
      std::vector<Finalist> finalists = PickFinalists(result);
      HONE_RETURN_IF_ERROR(RunFinal(finalists));
      HONE_RETURN_IF_ERROR(recorder_.Save());
      // The incumbent must not lose because the machine kept it from running.
      if (incumbent_ != nullptr && incumbent_->postponed) return recorder_.MachineError();
      if (std::ranges::all_of(finalists, &Finalist::left_early)) continue;
      v1::Promotion promotion = DecideWinner(finalists, TieWinner(), incumbent_, DefaultTrial());
      Trial& winner = *std::ranges::find(finalists, promotion.trial_id(), [](const Finalist& each) {
                         return each.trial->stored.trial.id();
                       })->trial;
      HONE_RETURN_IF_ERROR(Verify(recorder_, winner));
      if (!winner.failed()) return WithResults(std::move(promotion), winner.stored.trial);
      HONE_RETURN_IF_ERROR(RemoveFaultyLeaders(result));
    }
  }

 private:
  struct EliminationResult {
    std::vector<Trial*> ranking;
    int remaining_count = 0;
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
  Trial* TieWinner() {
    for (Trial* trial : {incumbent_, preferred_}) {
      if (trial != nullptr && !trial->failed()) return trial;
    }
    return DefaultTrial();
  }

  absl::StatusOr<EliminationResult> RunElimination(const std::vector<Trial*>& contenders,
                                                   int finalist_count) {
    const int count = static_cast<int>(contenders.size());
    recorder_.Report(v1::PHASE_RACE, nullptr, contenders[0], count);
    stats::Elimination elimination(count, finalist_count);
    const absl::Time start = recorder_.device().Now();
    double samples = 0;
    while (!elimination.finished()) {
      std::vector<int> order = elimination.remaining();
      std::ranges::shuffle(order, rng_);
      for (const int contender : order) {
        HONE_ASSIGN_OR_RETURN(const Outcome sample,
                              recorder_.Sample(*contenders[contender], v1::PHASE_RACE));
        sample.ok() ? elimination.Record(contender, recorder_.Score(sample))
                    : elimination.Withdraw(contender);
        ++samples;
      }
      elimination.EndRound(
          std::max(absl::FDivDuration(recorder_.device().Now() - start, elimination_budget_),
                   samples / count / kEliminationSamplesPerContender));
    }
    HONE_RETURN_IF_ERROR(recorder_.Save());
    EliminationResult result{.remaining_count =
                                 std::max(1, static_cast<int>(elimination.remaining().size()))};
    for (const int contender : elimination.Ranking())
      result.ranking.push_back(contenders[contender]);
    return result;
  }

  // The contenders that remain after the elimination, and the trials that the winner is to be
  // compared with. The earlier timings of the latter may have been disturbed, so only the final
  // says how far behind they are.
  std::vector<Finalist> PickFinalists(const EliminationResult& result) {
    std::vector<Finalist> finalists;
    const auto add = [&](Trial* trial) {
      if (trial != nullptr && trial->timed() && !untimeable_.contains(trial) &&
          std::ranges::count(finalists, trial, &Finalist::trial) == 0) {
        finalists.push_back({.trial = trial});
      }
    };
    for (Trial* trial : result.ranking) {
      if (std::ssize(finalists) < result.remaining_count) add(trial);
    }
    if (finalists.empty()) return finalists;
    for (Trial* trial : {incumbent_, TieWinner(), DefaultTrial()}) add(trial);
    return finalists;
  }

  // Verification is slow, so normally only the winner takes it. If the winner fails, similar
  // candidates are likely to fail too. So trials are verified from the top of the ranking until one
  // passes, and only then is the final run again.
  absl::Status RemoveFaultyLeaders(const EliminationResult& result) {
    for (Trial* next : result.ranking) {
      HONE_RETURN_IF_ERROR(CheckRaces(recorder_, *next));
      if (!next->failed()) HONE_RETURN_IF_ERROR(Verify(recorder_, *next));
      if (!next->failed()) break;
    }
    return absl::OkStatus();
  }

  // Runs the rounds, and removes the finalists that failed or could not be timed. The samples are
  // stored as PHASE_FINAL only if the rounds are completed.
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
    const bool is_slow_and_alone =
        finalists.size() == 1 && recorder_.SampleCost(*finalists[0].trial) > kLongRun;
    const int least_rounds =
        is_slow_and_alone ? kLeastRoundsAlone : RoundsNeeded(static_cast<int>(finalists.size()));
    // The number of rounds depends only on the clock. Stopping when one is ahead would bias the
    // test.
    const absl::Time enough = recorder_.device().Now() + final_budget_;
    for (int round = 0; round < kMostRounds; ++round) {
      if (round >= least_rounds && recorder_.device().Now() >= enough) break;
      std::ranges::shuffle(order, rng_);
      for (const size_t k : order) {
        Finalist& finalist = finalists[k];
        if (finalist.trial->failed() || finalist.left_early) continue;
        HONE_ASSIGN_OR_RETURN(Outcome sample, recorder_.Time(*finalist.trial));
        if (!sample.ok()) continue;
        finalist.scores.push_back(recorder_.Score(sample));
        finalist.shared.push_back(sample.shared.value_or(false));
        samples[k].push_back(std::move(sample));
      }
      for (Finalist& finalist : finalists) {
        finalist.left_early = finalist.left_early || MayLeave(finalist, finalists, least_rounds);
      }
    }
    return absl::OkStatus();
  }

  // Whether the finalist has run enough rounds, and another was far ahead of it in all of them. The
  // incumbent always stays, since only rounds on an unshared device may replace it.
  bool MayLeave(const Finalist& finalist, const std::vector<Finalist>& finalists,
                int least_rounds) const {
    const int rounds = static_cast<int>(finalist.scores.size());
    const absl::Duration cost = recorder_.SampleCost(*finalist.trial);
    if (finalist.trial == incumbent_ || rounds < (cost > kLongRun ? 1 : kRoundsBeforeLeaving) ||
        (rounds < least_rounds && rounds * cost < kTimeBeforeLeaving)) {
      return false;
    }
    return std::ranges::any_of(finalists, [&](const Finalist& other) {
      return std::ranges::equal(other.scores, finalist.scores, [](double a, double b) {
        return a > 0 && kMostNoiseRatio * a < b;
      });
    });
  }

  TrialRecorder& recorder_;
  Trial* const incumbent_;
  Trial* const preferred_;
  Rng rng_;
  absl::Duration elimination_budget_;
  absl::Duration final_budget_;
  std::set<const Trial*> untimeable_;
};

}  // namespace

absl::StatusOr<v1::Promotion> Confirm(TrialRecorder& recorder, Trial* incumbent, Trial* preferred,
                                      bool may_take_unspent) {
  return WinnerChooser(recorder, incumbent, preferred, may_take_unspent).Run();
}

}  // namespace hone
