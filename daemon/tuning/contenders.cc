#include "daemon/tuning/contenders.h"

#include <algorithm>
#include <cmath>

#include "daemon/stats/summary.h"
#include "daemon/tuning/score.h"

namespace hone {
namespace {

constexpr double kNarrowestBand = 1.05;
constexpr double kBandDeviations = 5;
constexpr size_t kLeastPairs = 5;  // To judge the noise from.
constexpr double kLeaderBand = 2.5;
constexpr size_t kLeastContenders = 4;
constexpr size_t kMostContenders = 256;
constexpr int kAffordableRounds = 8;

absl::Duration Hope(const Trial* trial) { return trial->median() / trial->slowdown; }

}  // namespace

double NoiseBand(const std::deque<Trial>& trials) {
  std::vector<double> differences;
  for (const Trial& trial : trials) {
    const auto& samples = trial.stored.trial.samples();
    if (!trial.timed() || samples.size() < 2) continue;
    const absl::Duration first = ScoreOf(samples[0]);
    const absl::Duration second = ScoreOf(samples[1]);
    if (std::min(first, second) <= absl::ZeroDuration()) continue;
    differences.push_back(std::log(absl::FDivDuration(first, second)));
  }
  if (differences.size() < kLeastPairs) return kWidestBand;
  return std::clamp(std::exp(kBandDeviations * stats::NoiseFromDifferences(std::move(differences))),
                    kNarrowestBand, kWidestBand);
}

std::vector<Trial*> PickContenders(std::deque<Trial>& trials, absl::Duration budget,
                                   absl::Duration least_sample_cost,
                                   const std::set<const Trial*>& excluded) {
  std::vector<Trial*> timed;
  for (Trial& trial : trials) {
    if (trial.timed() && !excluded.contains(&trial)) timed.push_back(&trial);
  }
  if (timed.empty()) return {};
  std::ranges::stable_sort(timed, {}, &Trial::median);
  const absl::Duration best = timed[0]->median();
  const absl::Duration bar = NoiseBand(trials) * best;
  std::stable_sort(timed.begin() + 1, timed.end(),
                   [](const Trial* a, const Trial* b) { return Hope(a) < Hope(b); });

  std::vector<Trial*> contenders;
  absl::Duration round;
  for (Trial* trial : timed) {
    const bool affordable =
        contenders.size() < kLeastContenders ||
        (contenders.size() < kMostContenders && round * kAffordableRounds < budget);
    if ((affordable && Hope(trial) <= bar) ||
        (trial->was_leader && trial->median() <= kLeaderBand * best)) {
      contenders.push_back(trial);
      round += std::max(trial->median(), least_sample_cost);
    }
  }
  return contenders;
}

}  // namespace hone
