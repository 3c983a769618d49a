#include "daemon/tuning/contenders.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/stats/summary.h"

namespace hone {
namespace {

constexpr double kNarrowestBand = 1.05;
constexpr double kBandDeviations = 5;
constexpr size_t kLeastPairs = 5;  // To judge the noise from.
constexpr double kLeaderBand = 2.5;
constexpr size_t kLeastContenders = 4;
constexpr size_t kMostContenders = 256;
constexpr int kAffordableRounds = 8;

// However a device's speed has changed since, a trial this many times slower is no contender.
constexpr double kWidestChange = 8;
constexpr int64_t kThisJob = -1;

struct Entry {
  Trial* trial = nullptr;
  // How many times slower it was than the best that was timed in the same job.
  double lag = 1;

  double hope() const { return lag / trial->slowdown; }
};

// The trial's median score in each job that timed it, and the last of those jobs.
std::pair<std::map<int64_t, double>, int64_t> MediansByJob(const ObjectiveRules& objective,
                                                           const Trial& trial) {
  std::map<int64_t, std::vector<double>> scores;
  int64_t last = kThisJob;
  for (const v1::Sample& sample :
       std::views::take(trial.stored.trial.samples(), trial.first_new_sample)) {
    const double score = objective.Score(sample);
    if (score <= 0) continue;
    last = sample.job_id();
    scores[last].push_back(score);
  }
  std::map<int64_t, double> medians;
  for (const auto& [job, all] : scores) medians[job] = stats::Median(all);
  if (trial.new_median || medians.empty()) medians[last = kThisJob] = trial.median_score();
  return {medians, last};
}

// A device's speed changes, so a timing is compared only with those of its own job. Each job times
// the leader again, which links them.
std::vector<Entry> Rank(TrialRecorder& recorder, const std::set<const Trial*>& excluded) {
  std::map<int64_t, double> bests;
  double fastest = HUGE_VAL;
  std::vector<std::tuple<Trial*, int64_t, double>> latest;
  for (Trial& trial : recorder.trials()) {
    if (!trial.timed() || excluded.contains(&trial)) continue;
    const auto [medians, last] = MediansByJob(recorder.objective(), trial);
    for (const auto& [job, median] : medians) {
      double& best = bests.try_emplace(job, median).first->second;
      best = std::min(best, median);
    }
    latest.emplace_back(&trial, last, medians.at(last));
    fastest = std::min(fastest, medians.at(last));
  }
  std::vector<Entry> entries;
  for (const auto& [trial, job, median] : latest) {
    const bool is_hopeless = job != kThisJob && median > kWidestChange * fastest;
    if (!is_hopeless) entries.push_back({trial, median / bests[job]});
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    return std::pair(entry.lag, entry.trial->median_score());
  });
  if (!entries.empty()) std::ranges::stable_sort(std::views::drop(entries, 1), {}, &Entry::hope);
  return entries;
}

}  // namespace

double NoiseBand(TrialRecorder& recorder) {
  std::vector<double> differences;
  for (const Trial& trial : recorder.trials()) {
    const auto& samples = trial.stored.trial.samples();
    if (!trial.timed() || samples.size() < 2) continue;
    const double first = recorder.objective().Score(samples[0]);
    const double second = recorder.objective().Score(samples[1]);
    if (std::min(first, second) <= 0) continue;
    differences.push_back(std::log(first / second));
  }
  if (differences.size() < kLeastPairs) return kWidestBand;
  return std::clamp(std::exp(kBandDeviations * stats::NoiseFromDifferences(std::move(differences))),
                    kNarrowestBand, kWidestBand);
}

std::vector<Trial*> PickContenders(TrialRecorder& recorder, absl::Duration budget,
                                   const std::set<const Trial*>& excluded) {
  const double band = NoiseBand(recorder);
  std::vector<Trial*> contenders;
  absl::Duration round;
  for (const Entry& entry : Rank(recorder, excluded)) {
    Trial* const trial = entry.trial;
    const bool affordable =
        contenders.size() < kLeastContenders ||
        (contenders.size() < kMostContenders && round * kAffordableRounds < budget);
    if (contenders.empty() || (affordable && entry.hope() <= band) ||
        (trial->was_leader && entry.lag <= kLeaderBand)) {
      contenders.push_back(trial);
      round += recorder.SampleCost(*trial);
    }
  }
  return contenders;
}

}  // namespace hone
