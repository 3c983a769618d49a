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

// Two samples in a row do not show how a device's speed drifts. So the noise is taken to be at
// least the first ratio times the drift that the leaders have shown, up to the second.
constexpr double kSteadyNoiseRatio = 1.02;
constexpr double kDriftingNoiseRatio = 1.05;
constexpr double kNoiseDeviations = 5;
constexpr size_t kLeastPairs = 5;  // The noise is estimated from at least this many trials.
constexpr double kMostLeaderLag = 2.5;
constexpr size_t kLeastContenders = 4;
constexpr size_t kMostContenders = 256;
constexpr int kAffordableRounds = 8;

// A trial of an earlier job is no contender if it is this many times slower than the best, however
// much the device's speed has changed since.
constexpr double kMostSpeedChange = 8;
constexpr int64_t kThisJob = -1;

struct RankedTrial {
  Trial* trial = nullptr;
  // The trial's score over the best score of the job that last timed it.
  double lag = 1;
  // Whether one of its samples in that job was better than that best score. A stall can only make
  // a sample worse.
  bool has_beaten_best = false;

  double adjusted_lag() const { return lag / trial->slowdown; }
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

// The best of the trial's samples in a job, or infinity if it has none.
double LeastScore(const ObjectiveRules& objective, const Trial& trial, int64_t job) {
  const auto& samples = trial.stored.trial.samples();
  double least = HUGE_VAL;
  for (int k = 0; k < samples.size(); ++k) {
    const double score = objective.Score(samples[k]);
    if (score > 0 && job == (k < trial.first_new_sample ? samples[k].job_id() : kThisJob))
      least = std::min(least, score);
  }
  return least;
}

// Ranks the trials, the most promising first. A device's speed changes, so a score is compared only
// with those of the same job. Each job times the leader again, which makes the jobs comparable.
std::vector<RankedTrial> Rank(TrialRecorder& recorder, const std::set<const Trial*>& excluded) {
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
  std::vector<RankedTrial> entries;
  for (const auto& [trial, job, median] : latest) {
    const double least = LeastScore(recorder.objective(), *trial, job);
    const bool is_far_behind = job != kThisJob && least > kMostSpeedChange * fastest;
    if (!is_far_behind) entries.push_back({trial, median / bests[job], least < bests[job]});
  }
  std::ranges::stable_sort(entries, {}, [](const RankedTrial& entry) {
    return std::pair(entry.lag, entry.trial->median_score());
  });
  if (!entries.empty())
    std::ranges::stable_sort(std::views::drop(entries, 1), {}, &RankedTrial::adjusted_lag);
  return entries;
}

// The median of this job's samples of the trial over the fastest of them, or 0 if it has none.
double DriftOf(const ObjectiveRules& objective, const Trial& trial) {
  return trial.new_median.value_or(0) / LeastScore(objective, trial, kThisJob);
}

}  // namespace

double NoiseRatio(TrialRecorder& recorder) {
  std::vector<double> differences;
  double drift = 1;
  for (const Trial& trial : recorder.trials()) {
    if (trial.was_leader) drift = std::max(drift, DriftOf(recorder.objective(), trial));
    const auto& samples = trial.stored.trial.samples();
    if (!trial.timed() || samples.size() < 2) continue;
    const double first = recorder.objective().Score(samples[0]);
    const double second = recorder.objective().Score(samples[1]);
    if (std::min(first, second) <= 0) continue;
    differences.push_back(std::log(first / second));
  }
  if (differences.size() < kLeastPairs) return kMostNoiseRatio;
  return std::clamp(
      std::exp(kNoiseDeviations * stats::NoiseFromDifferences(std::move(differences))),
      std::min(kSteadyNoiseRatio * drift, kDriftingNoiseRatio), kMostNoiseRatio);
}

std::vector<Trial*> PickContenders(TrialRecorder& recorder, absl::Duration budget,
                                   const std::set<const Trial*>& excluded) {
  const double noise_ratio = NoiseRatio(recorder);
  std::vector<Trial*> contenders;
  absl::Duration round_time;
  for (const RankedTrial& entry : Rank(recorder, excluded)) {
    Trial* const trial = entry.trial;
    const bool affordable =
        contenders.size() < kLeastContenders ||
        (contenders.size() < kMostContenders && round_time * kAffordableRounds < budget);
    // Within the noise many trials have beaten the best once, so the budget alone decides there.
    const bool is_within_noise = entry.adjusted_lag() <= noise_ratio;
    if (contenders.empty() || (is_within_noise ? affordable : entry.has_beaten_best) ||
        (trial->was_leader && entry.lag <= kMostLeaderLag)) {
      contenders.push_back(trial);
      round_time += recorder.SampleCost(*trial);
    }
  }
  return contenders;
}

}  // namespace hone
