#include "daemon/tuning/confirm.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "daemon/stats/race.h"
#include "daemon/status/status.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/verdict.h"

namespace hone {
namespace {

constexpr int kPlaces = 4;
constexpr int kLeastPlaces = 2;

// Fewer rounds could never show a difference at the confidence that five finalists need.
constexpr int kLeastRounds = 8;
constexpr int kMostRounds = 200;

// The race and the final each get a share of the search's time, or this if it is more.
constexpr absl::Duration kLeastBudget = absl::Milliseconds(500);
constexpr int kRaceShare = 10;
constexpr int kFinalShare = 20;
// Finalists give up their places if the least rounds and rechecks would take longer.
constexpr absl::Duration kLongFinal = absl::Seconds(10);

class Confirmer {
 public:
  Confirmer(Lab& lab, Trial* incumbent, Trial* favorite, const JobOptions& options)
      : lab_(lab), incumbent_(incumbent), favorite_(favorite), rng_(options.seed) {
    const absl::Duration searched = lab.Elapsed();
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
      const std::vector<Trial*> contenders =
          PickContenders(lab_.trials(), race_budget_, lab_.LeastSampleCost(), untimeable_);
      if (contenders.empty()) return NoWinnerError(lab_.study(), lab_.StoredTrials());
      const absl::Duration least_cost = (kLeastRounds + kLeastRechecks) *
                                        std::max(contenders[0]->median(), lab_.LeastSampleCost());
      const int places = static_cast<int>(
          std::clamp<double>(absl::FDivDuration(kLongFinal, least_cost), kLeastPlaces, kPlaces));
      HONE_ASSIGN_OR_RETURN(const Heat heat, RunRace(contenders, places));
      lab_.Report(v1::PHASE_FINAL, nullptr, nullptr, heat.finishers);
      HONE_ASSIGN_OR_RETURN(std::vector<Finalist> finalists, Qualify(heat));
      HONE_RETURN_IF_ERROR(RunFinal(finalists));
      HONE_RETURN_IF_ERROR(lab_.Save());
      if (finalists.empty()) continue;
      v1::Promotion promotion = Decide(finalists, Holder(), incumbent_, DefaultTrial());
      HONE_ASSIGN_OR_RETURN(const bool stands, ClearOfRaces(promotion, finalists, heat));
      if (stands) return WithMedians(std::move(promotion), finalists);
    }
  }

 private:
  struct Heat {
    std::vector<Trial*> ranking;
    int finishers = 0;
  };

  v1::Promotion WithMedians(v1::Promotion promotion, const std::vector<Finalist>& finalists) const {
    v1::Trial winner = std::ranges::find(finalists, promotion.trial_id(), [](const Finalist& each) {
                         return each.trial->stored.trial.id();
                       })->trial->stored.trial;
    AddProfile(lab_.study(), winner);
    *promotion.mutable_median_time() = winner.profile().median_time();
    if (winner.profile().has_energy()) {
      promotion.set_median_joules(winner.profile().energy().median_joules());
    }
    return promotion;
  }

  Trial* DefaultTrial() { return lab_.Find(lab_.study().default_candidate()); }

  // The trial that wins a tie.
  Trial* Holder() {
    for (Trial* trial : {incumbent_, favorite_}) {
      if (trial != nullptr && !trial->failed()) return trial;
    }
    return DefaultTrial();
  }

  absl::StatusOr<Heat> RunRace(const std::vector<Trial*>& contenders, int places) {
    const int count = static_cast<int>(contenders.size());
    lab_.Report(v1::PHASE_RACE, nullptr, contenders[0], count);
    stats::Race race(count, places);
    const absl::Time start = lab_.device().Now();
    double samples = 0;
    while (!race.finished()) {
      std::vector<int> order = race.running();
      std::ranges::shuffle(order, rng_);
      for (const int contender : order) {
        HONE_ASSIGN_OR_RETURN(const Outcome sample,
                              lab_.Sample(*contenders[contender], v1::PHASE_RACE));
        sample.ok() ? race.Record(contender, sample.score()) : race.Withdraw(contender);
        ++samples;
      }
      race.EndRound(std::max(absl::FDivDuration(lab_.device().Now() - start, race_budget_),
                             samples / count / kRaceSamplesPerContender));
    }
    HONE_RETURN_IF_ERROR(lab_.Save());
    Heat heat{.finishers = std::max(1, static_cast<int>(race.running().size()))};
    for (const int contender : race.Ranking()) heat.ranking.push_back(contenders[contender]);
    return heat;
  }

  // Rechecks down the ranking until as many have passed as finished the race, and the holder too.
  absl::StatusOr<std::vector<Finalist>> Qualify(const Heat& heat) {
    std::vector<Finalist> finalists;
    if (lab_.study().has_fresh_inputs()) HONE_RETURN_IF_ERROR(lab_.device().LoadInputs(rng_()));
    for (Trial* trial : heat.ranking) {
      if (std::ssize(finalists) < heat.finishers) HONE_RETURN_IF_ERROR(Recheck(*trial, finalists));
    }
    if (finalists.empty()) return finalists;
    Trial* holder = Holder();
    const bool deserves_place =
        holder != nullptr && holder->timed() &&
        (holder == incumbent_ || holder->median() <= kWidestBand * finalists[0].trial->median());
    if (deserves_place && std::ranges::count(finalists, holder, &Finalist::trial) == 0) {
      HONE_RETURN_IF_ERROR(Recheck(*holder, finalists));
    }
    return finalists;
  }

  absl::Status Recheck(Trial& trial, std::vector<Finalist>& passed) {
    HONE_ASSIGN_OR_RETURN(const int count, lab_.CheckThoroughly(trial));
    if (trial.failed()) return lab_.Save();
    passed.push_back({.trial = &trial, .recheck_count = count});
    return absl::OkStatus();
  }

  // The race check is slow, so only the winner takes it. If it fails, its relatives are likely to,
  // and they are weeded from the top of the ranking before the final is run again.
  absl::StatusOr<bool> ClearOfRaces(v1::Promotion& promotion,
                                    const std::vector<Finalist>& finalists, const Heat& heat) {
    Trial& winner = *std::ranges::find(finalists, promotion.trial_id(), [](const Finalist& each) {
                       return each.trial->stored.trial.id();
                     })->trial;
    HONE_RETURN_IF_ERROR(lab_.CheckRaces(winner));
    if (winner.race_check) {
      *promotion.mutable_evidence()->mutable_race_check() = *winner.race_check;
      return true;
    }
    for (Trial* next : heat.ranking) {
      HONE_RETURN_IF_ERROR(lab_.CheckRaces(*next));
      if (!next->failed()) break;
    }
    return false;
  }

  // Leaves only the finalists that came through with times. The samples become FINAL ones only if
  // the rounds are completed.
  absl::Status RunFinal(std::vector<Finalist>& finalists) {
    std::vector<std::vector<Outcome>> samples(finalists.size());
    const absl::Status status = RunRounds(finalists, samples);
    for (size_t k = 0; k < finalists.size(); ++k) {
      for (const Outcome& sample : samples[k]) {
        finalists[k].times.push_back(sample.score());
        finalists[k].shared.push_back(sample.shared.value_or(false));
        if (status.ok()) {
          lab_.AddSample(*finalists[k].trial, sample, v1::PHASE_FINAL,
                         static_cast<int>(finalists[k].times.size()));
        } else {
          lab_.AddSample(*finalists[k].trial, sample, v1::PHASE_RACE);
        }
      }
    }
    std::erase_if(finalists, [&](const Finalist& finalist) {
      const auto usable = [](absl::Duration time) { return time > absl::ZeroDuration(); };
      if (2 * std::ranges::count_if(finalist.times, usable) <= std::ssize(finalist.times)) {
        untimeable_.insert(finalist.trial);
      }
      return finalist.trial->failed() || untimeable_.contains(finalist.trial);
    });
    return status;
  }

  absl::Status RunRounds(const std::vector<Finalist>& finalists,
                         std::vector<std::vector<Outcome>>& samples) {
    std::vector<size_t> order(finalists.size());
    std::iota(order.begin(), order.end(), 0);
    // The count depends on the clock alone, never on who is ahead.
    const absl::Time enough = lab_.device().Now() + final_budget_;
    for (int round = 0; round < kMostRounds; ++round) {
      if (round >= kLeastRounds && lab_.device().Now() >= enough) break;
      std::ranges::shuffle(order, rng_);
      for (const size_t k : order) {
        if (finalists[k].trial->failed()) continue;
        HONE_ASSIGN_OR_RETURN(Outcome sample, lab_.Time(*finalists[k].trial));
        if (sample.ok()) samples[k].push_back(std::move(sample));
      }
    }
    return absl::OkStatus();
  }

  Lab& lab_;
  Trial* const incumbent_;
  Trial* const favorite_;
  Rng rng_;
  absl::Duration race_budget_;
  absl::Duration final_budget_;
  std::set<const Trial*> untimeable_;
};

}  // namespace

absl::StatusOr<v1::Promotion> Confirm(Lab& lab, Trial* incumbent, Trial* favorite,
                                      const JobOptions& options) {
  return Confirmer(lab, incumbent, favorite, options).Run();
}

}  // namespace hone
