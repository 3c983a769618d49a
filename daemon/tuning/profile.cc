#include "daemon/tuning/profile.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "core/base/durations.h"
#include "core/objective/objective.h"
#include "core/stats/summary.h"

namespace hone {
namespace {

using SampleList = std::vector<const v1::Sample*>;

SampleList ProfileSamples(const ObjectiveRules& objective, const v1::Trial& trial, int first = 0) {
  if (trial.status() != v1::TRIAL_STATUS_OK) return {};
  SampleList usable;
  SampleList final_rounds;
  for (const v1::Sample& sample : std::views::drop(trial.samples(), first)) {
    if (sample.round() == 1) final_rounds.clear();
    if (objective.Score(sample) <= 0) continue;
    usable.push_back(&sample);
    if (sample.phase() == v1::PHASE_FINAL) final_rounds.push_back(&sample);
  }
  return final_rounds.empty() ? usable : final_rounds;
}

v1::EnergyProfile EnergyOf(const SampleList& samples, absl::Duration median_time) {
  std::vector<double> joules;
  for (const v1::Sample* sample : samples) joules.push_back(sample->joules());
  const stats::Summary summary = stats::Summarize(std::move(joules));
  v1::EnergyProfile energy;
  energy.set_median_joules(summary.median);
  energy.set_min_joules(summary.min);
  energy.set_max_joules(summary.max);
  if (summary.median_interval) {
    energy.set_median_lower_joules(summary.median_interval->first);
    energy.set_median_upper_joules(summary.median_interval->second);
  }
  energy.set_watts(summary.median / absl::ToDoubleSeconds(median_time));
  return energy;
}

google::protobuf::Duration FromNanos(double nanos) {
  return ToProto(absl::Nanoseconds(std::llround(nanos)));
}

}  // namespace

std::optional<double> MedianScore(const Study& study, const v1::Trial& trial, int first) {
  const ObjectiveRules& objective = RulesOf(study.objective());
  std::vector<double> scores;
  for (const v1::Sample* sample : ProfileSamples(objective, trial, first)) {
    scores.push_back(objective.Score(*sample));
  }
  if (scores.empty()) return std::nullopt;
  return stats::Median(std::move(scores));
}

v1::PerformanceProfile ProfileOf(const std::vector<absl::Duration>& times, const Cost& cost) {
  std::vector<double> nanos(times.size());
  std::ranges::transform(times, nanos.begin(), absl::ToDoubleNanoseconds);
  const stats::Summary summary = stats::Summarize(nanos);
  v1::PerformanceProfile profile;
  profile.set_sample_count(static_cast<int32_t>(times.size()));
  *profile.mutable_avg_time() = FromNanos(summary.mean);
  *profile.mutable_min_time() = FromNanos(summary.min);
  *profile.mutable_max_time() = FromNanos(summary.max);
  *profile.mutable_median_time() = FromNanos(summary.median);
  *profile.mutable_p5_time() = FromNanos(summary.p5);
  *profile.mutable_p95_time() = FromNanos(summary.p95);
  *profile.mutable_p99_time() = FromNanos(summary.p99);
  if (summary.deviation) *profile.mutable_std_dev() = FromNanos(*summary.deviation);
  if (summary.median_interval) {
    *profile.mutable_median_lower_time() = FromNanos(summary.median_interval->first);
    *profile.mutable_median_upper_time() = FromNanos(summary.median_interval->second);
  }
  const stats::Histogram bins = stats::MakeHistogram(std::move(nanos));
  v1::Histogram& histogram = *profile.mutable_histogram();
  *histogram.mutable_start() = FromNanos(bins.start);
  *histogram.mutable_bin_width() = FromNanos(bins.bin_width);
  histogram.mutable_counts()->Assign(bins.counts.begin(), bins.counts.end());
  const double median_nanos = std::round(summary.median);
  if (cost.flops) profile.set_gflops(*cost.flops / median_nanos);
  if (cost.bytes) profile.set_memory_bandwidth_gbps(*cost.bytes / median_nanos);
  return profile;
}

void AddProfile(const Study& study, v1::Trial& trial) {
  const ObjectiveRules& objective = RulesOf(study.objective());
  const SampleList samples = ProfileSamples(objective, trial);
  if (samples.empty()) return;
  std::vector<absl::Duration> times;
  for (const v1::Sample* sample : samples) times.push_back(FromProto(sample->time()));
  v1::PerformanceProfile& profile = *trial.mutable_profile();
  profile = ProfileOf(times, {study.flops(), study.bytes()});
  if (objective.Measure().quantity == Quantity::kEnergy) {
    *profile.mutable_energy() = EnergyOf(samples, FromProto(profile.median_time()));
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
