// A device's power, from an energy counter that advances in steps. Pure.

#ifndef HONE_DAEMON_STATS_POWER_H_
#define HONE_DAEMON_STATS_POWER_H_

#include <optional>

#include "absl/time/time.h"

namespace hone::stats {

// Two steps of the slowest counters, which advance every 100 ms, with room for their jitter.
inline constexpr absl::Duration kLeastEnergyWindow = absl::Milliseconds(180);

// A reading is stale by up to a step, so the window opens and closes only where the counter is seen
// to advance. The load must have begun by the first reading, and be steady.
class PowerWindow {
 public:
  explicit PowerWindow(absl::Duration least) : least_(least) {}

  // Takes the counter's reading at `time`. Gives the mean watts once the window has closed.
  std::optional<double> Add(absl::Duration time, double joules);

 private:
  struct Reading {
    absl::Duration time;
    double joules;
  };

  absl::Duration least_;
  std::optional<Reading> last_;
  std::optional<Reading> opening_;
};

}  // namespace hone::stats

#endif  // HONE_DAEMON_STATS_POWER_H_
