// The timings that clients report from production.

#ifndef HONE_DAEMON_TUNING_LIVE_H_
#define HONE_DAEMON_TUNING_LIVE_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "daemon/tuning/profile.h"
#include "hone/v1/archive.pb.h"

namespace hone {

inline constexpr int kLiveSamplesKept = 256;

// Adds the positive `times`, and says whether they complete a lasting shift. `tuned` is the trial's
// median as a winner; without it the times are kept, but nothing before their end is judged.
bool AddLiveSamples(v1::LiveSamples& live, const std::vector<absl::Duration>& times,
                    std::optional<absl::Duration> tuned, absl::Time now);

std::optional<v1::PerformanceProfile> LiveProfile(const v1::LiveSamples& live, const Cost& cost);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_LIVE_H_
