#include "core/stats/drift.h"

#include <algorithm>

namespace hone::stats {
namespace {

constexpr double kLeastShift = 1.25;
constexpr absl::Duration kLaunchJitter = absl::Microseconds(5);

bool FarAbove(absl::Duration high, absl::Duration low) {
  return high > kLeastShift * low + kLaunchJitter;
}

}  // namespace

Drift DetectDrift(std::vector<absl::Duration> window, absl::Duration tuned,
                  std::optional<absl::Duration> level) {
  std::ranges::sort(window);
  const size_t quarter = window.size() / 4;
  const bool shifted = FarAbove(window[quarter], level.value_or(tuned)) ||
                       (level && FarAbove(*level, window[window.size() - 1 - quarter]));
  return {shifted, shifted || !level ? window[window.size() / 2] : *level};
}

}  // namespace hone::stats
