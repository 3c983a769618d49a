#include "daemon/tuning/profile.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "core/base/durations.h"
#include "core/stats/summary.h"
#include "daemon/tuning/score.h"

namespace hone {
namespace {

using SampleList = std::vector<const v1::Sample*>;

SampleList ProfileSamples(const v1::Trial& trial, int first = 0) {
  if (trial.status() != v1::TRIAL_STATUS_OK) return {};
  SampleList usable;
  SampleList final_rounds;
  for (const v1::Sample& sample : std::views::drop(trial.samples(), first)) {
    if (sample.round() == 1) final_rounds.clear();
    if (ScoreOf(sample) <= absl::ZeroDuration()) continue;
    usable.push_back(&sample);
    if (sample.phase() == v1::PHASE_FINAL) final_rounds.push_back(&sample);
  }
  return final_rounds.empty() ? usable : final_rounds;
}

stats::Summary Summarize(const SampleList& samples) {
  std::vector<absl::Duration> times;
  for (const v1::Sample* sample : samples) times.push_back(FromProto(sample->time()));
  return stats::Summarize(times);
}

stats::Summary SummarizeScores(const SampleList& samples) {
  std::vector<absl::Duration> scores;
  for (const v1::Sample* sample : samples) scores.push_back(ScoreOf(*sample));
  return stats::Summarize(scores);
}

v1::EnergyProfile EnergyOf(const stats::Summary& scores, absl::Duration median_time) {
  v1::EnergyProfile energy;
  energy.set_median_joules(JoulesOf(scores.median));
  energy.set_min_joules(JoulesOf(scores.min));
  energy.set_max_joules(JoulesOf(scores.max));
  if (scores.median_interval) {
    energy.set_median_lower_joules(JoulesOf(scores.median_interval->first));
    energy.set_median_upper_joules(JoulesOf(scores.median_interval->second));
  }
  energy.set_watts(energy.median_joules() / absl::ToDoubleSeconds(median_time));
  return energy;
}

}  // namespace

std::optional<absl::Duration> MedianOf(const v1::Trial& trial, int first) {
  const SampleList samples = ProfileSamples(trial, first);
  if (samples.empty()) return std::nullopt;
  return SummarizeScores(samples).median;
}

v1::PerformanceProfile ProfileOf(const stats::Summary& summary, const Cost& cost) {
  v1::PerformanceProfile profile;
  profile.set_sample_count(summary.count);
  *profile.mutable_avg_time() = ToProto(summary.mean);
  *profile.mutable_min_time() = ToProto(summary.min);
  *profile.mutable_max_time() = ToProto(summary.max);
  *profile.mutable_median_time() = ToProto(summary.median);
  *profile.mutable_p5_time() = ToProto(summary.p5);
  *profile.mutable_p95_time() = ToProto(summary.p95);
  *profile.mutable_p99_time() = ToProto(summary.p99);
  if (summary.deviation) *profile.mutable_std_dev() = ToProto(*summary.deviation);
  if (summary.median_interval) {
    *profile.mutable_median_lower_time() = ToProto(summary.median_interval->first);
    *profile.mutable_median_upper_time() = ToProto(summary.median_interval->second);
  }
  v1::Histogram& histogram = *profile.mutable_histogram();
  *histogram.mutable_start() = ToProto(summary.histogram.start);
  *histogram.mutable_bin_width() = ToProto(summary.histogram.bin_width);
  histogram.mutable_counts()->Assign(summary.histogram.counts.begin(),
                                     summary.histogram.counts.end());

  const double nanos = absl::ToDoubleNanoseconds(summary.median);
  if (cost.flops) profile.set_gflops(*cost.flops / nanos);
  if (cost.bytes) profile.set_memory_bandwidth_gbps(*cost.bytes / nanos);
  return profile;
}

void AddProfile(const Study& study, v1::Trial& trial) {
  const SampleList samples = ProfileSamples(trial);
  if (samples.empty()) return;
  v1::PerformanceProfile& profile = *trial.mutable_profile();
  profile = ProfileOf(Summarize(samples), {study.flops(), study.bytes()});
  if (study.objective() == v1::OBJECTIVE_ENERGY) {
    *profile.mutable_energy() =
        EnergyOf(SummarizeScores(samples), FromProto(profile.median_time()));
  }
  if (std::ranges::any_of(samples, &v1::Sample::has_shared)) {
    profile.set_shared_sample_count(
        static_cast<int32_t>(std::ranges::count_if(samples, &v1::Sample::shared)));
  }
  if (std::ranges::any_of(samples, &v1::Sample::has_throttled)) {
    profile.set_throttled_sample_count(
        static_cast<int32_t>(std::ranges::count_if(samples, &v1::Sample::throttled)));
  }
}

}  // namespace hone
