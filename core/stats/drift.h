#ifndef HONE_CORE_STATS_DRIFT_H_
#define HONE_CORE_STATS_DRIFT_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"

namespace hone::stats {

// The number of live timings that are examined together.
inline constexpr int kDriftWindow = 40;

struct Drift {
  bool shifted = false;
  absl::Duration level;  // The time with which to compare the next window.
};

// Decides whether a window of live timings has shifted from `level`. It has if three quarters of
// the timings lie on one side of the level, by more than 25% plus the jitter of a launch.
//
// Without a `level`, the window is compared with the `tuned` time and only a slowdown counts, since
// an application's warm caches often make a kernel faster. After a shift, the window's median
// becomes the level, so a winner that is simply slower in production is tuned again only once.
// Requires at least one time. Pure; safe from any thread.
Drift DetectDrift(std::vector<absl::Duration> window, absl::Duration tuned,
                  std::optional<absl::Duration> level);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_DRIFT_H_
