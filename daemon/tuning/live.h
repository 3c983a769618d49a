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

// Adds the positive `times` to `live`, and says whether they complete a lasting shift. `tuned` is
// the winner's median time. Without it the times are kept, but neither they nor any earlier ones
// count towards a shift.
bool AddLiveSamples(v1::LiveSamples& live, const std::vector<absl::Duration>& times,
                    std::optional<absl::Duration> tuned, absl::Time now);

// Gives nothing if no time has been reported.
std::optional<v1::PerformanceProfile> LiveProfile(const v1::LiveSamples& live, const Cost& cost);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_LIVE_H_
