#include "daemon/tuning/live.h"

#include <algorithm>

#include "core/base/durations.h"
#include "core/stats/drift.h"

namespace hone {
namespace {

std::vector<absl::Duration> Latest(const v1::LiveSamples& live, int count) {
  std::vector<absl::Duration> times;
  for (int k = std::max(0, live.times_ns_size() - count); k < live.times_ns_size(); ++k) {
    times.push_back(absl::Nanoseconds(live.times_ns(k)));
  }
  return times;
}

}  // namespace

bool AddLiveSamples(v1::LiveSamples& live, const std::vector<absl::Duration>& times,
                    std::optional<absl::Duration> tuned, absl::Time now) {
  int unjudged = std::clamp(live.unjudged_count(), 0, live.times_ns_size());
  for (const absl::Duration time : times) {
    if (time <= absl::ZeroDuration()) continue;
    live.add_times_ns(absl::ToInt64Nanoseconds(time));
    ++unjudged;
  }
  auto& kept = *live.mutable_times_ns();
  kept.erase(kept.begin(), kept.end() - std::min(kept.size(), kLiveSamplesKept));
  *live.mutable_report_time() = ToProto(now);
  live.set_unjudged_count(tuned ? std::min(unjudged, stats::kDriftWindow) : 0);
  if (live.unjudged_count() < stats::kDriftWindow) return false;

  const stats::Drift drift =
      stats::DetectDrift(Latest(live, stats::kDriftWindow), *tuned,
                         live.has_level() ? std::optional(FromProto(live.level())) : std::nullopt);
  *live.mutable_level() = ToProto(drift.level);
  if (drift.shifted) live.set_unjudged_count(0);
  return drift.shifted;
}

std::optional<v1::PerformanceProfile> LiveProfile(const v1::LiveSamples& live, const Cost& cost) {
  if (live.times_ns().empty()) return std::nullopt;
  return ProfileOf(Latest(live, kLiveSamplesKept), cost);
}

}  // namespace hone
