#include "daemon/tuning/contenders.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/stats/summary.h"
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
std::pair<std::map<int64_t, absl::Duration>, int64_t> MediansByJob(const Trial& trial) {
  std::map<int64_t, std::vector<absl::Duration>> scores;
  int64_t last = kThisJob;
  for (const v1::Sample& sample :
       std::views::take(trial.stored.trial.samples(), trial.first_new_sample)) {
    if (ScoreOf(sample) <= absl::ZeroDuration()) continue;
    last = sample.job_id();
    scores[last].push_back(ScoreOf(sample));
  }
  std::map<int64_t, absl::Duration> medians;
  for (const auto& [job, all] : scores) medians[job] = stats::Summarize(all).median;
  if (trial.new_median || medians.empty()) medians[last = kThisJob] = trial.median();
  return {medians, last};
}

// A device's speed changes, so a timing is compared only with those of its own job. Each job times
// the leader again, which links them.
std::vector<Entry> Rank(std::deque<Trial>& trials, const std::set<const Trial*>& excluded) {
  std::map<int64_t, absl::Duration> bests;
  absl::Duration fastest = absl::InfiniteDuration();
  std::vector<std::tuple<Trial*, int64_t, absl::Duration>> latest;
  for (Trial& trial : trials) {
    if (!trial.timed() || excluded.contains(&trial)) continue;
    const auto [medians, last] = MediansByJob(trial);
    for (const auto& [job, median] : medians) {
      absl::Duration& best = bests.try_emplace(job, median).first->second;
      best = std::min(best, median);
    }
    latest.emplace_back(&trial, last, medians.at(last));
    fastest = std::min(fastest, medians.at(last));
  }
  std::vector<Entry> entries;
  for (const auto& [trial, job, median] : latest) {
    const bool is_hopeless = job != kThisJob && median > kWidestChange * fastest;
    if (!is_hopeless) entries.push_back({trial, absl::FDivDuration(median, bests[job])});
  }
  std::ranges::stable_sort(
      entries, {}, [](const Entry& entry) { return std::pair(entry.lag, entry.trial->median()); });
  if (!entries.empty()) std::ranges::stable_sort(std::views::drop(entries, 1), {}, &Entry::hope);
  return entries;
}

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
  const double band = NoiseBand(trials);
  std::vector<Trial*> contenders;
  absl::Duration round;
  for (const Entry& entry : Rank(trials, excluded)) {
    Trial* const trial = entry.trial;
    const bool affordable =
        contenders.size() < kLeastContenders ||
        (contenders.size() < kMostContenders && round * kAffordableRounds < budget);
    if (contenders.empty() || (affordable && entry.hope() <= band) ||
        (trial->was_leader && entry.lag <= kLeaderBand)) {
      contenders.push_back(trial);
      round += std::max(trial->run_time(), least_sample_cost);
    }
  }
  return contenders;
}

}  // namespace hone
