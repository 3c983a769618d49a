#ifndef HONE_CORE_STATS_DRIFT_H_
#define HONE_CORE_STATS_DRIFT_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"

namespace hone::stats {

// How many of the latest live timings are judged together.
inline constexpr int kDriftWindow = 40;

struct Drift {
  bool shifted = false;
  absl::Duration level;  // From which to judge the next window.
};

// Decides whether a window of live timings has left its level: whether three quarters of them lie
// more than 25%, and more than a launch's jitter, to one side of it.
//
// With no `level` yet, it is judged against the tuned time, and only for being slower, since an
// application's warm caches often make it faster. After a shift the level is the window's own, so
// a winner that is simply slower in production is tuned again once and not for ever. Requires at
// least one time. Pure; safe from any thread.
Drift JudgeDrift(std::vector<absl::Duration> window, absl::Duration tuned,
                 std::optional<absl::Duration> level);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_DRIFT_H_
