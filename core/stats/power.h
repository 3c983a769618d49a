// A device's power, from an energy counter that advances in steps. Pure.

#ifndef HONE_CORE_STATS_POWER_H_
#define HONE_CORE_STATS_POWER_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/time/time.h"

namespace hone::stats {

// Three steps of the slowest counters, which advance every 100 ms, with room for their jitter. A
// sample that may be reported takes two such windows at least.
inline constexpr absl::Duration kLeastEnergyWindow = absl::Milliseconds(260);

// What the earlier samples of one candidate have shown.
struct PowerHistory {
  int sample_count = 0;
  std::optional<double> settled_watts;  // From the last sample that had a full warm-up.
};

// The mean power from `opening` to the counter's latest step.
struct PowerWindow {
  absl::Duration opening;
  double watts = 0;
};

// Takes one sample of a candidate's power. The load must have begun by the first reading, and go
// on.
//
// A GPU's power ramps up with its clocks, and can then exceed its cap for a while. So:
// - A candidate's first three samples, which screen it, take two steps as they come.
// - The next one warms up for a second, and then takes a second whose halves agree.
// - A later one ends as soon as two windows in a row are near that power, or else does the same.
//
// A reading is stale by up to a step, so windows open and close only where the counter is seen to
// advance.
class PowerGauge {
 public:
  // `history` must outlive it, and is updated when the sample ends. Each window holds a whole run,
  // whose launches may differ in power.
  PowerGauge(PowerHistory& history, absl::Duration run_time)
      : history_(history), run_time_(run_time) {}

  // Takes the counter's reading at `time`. Gives the sample once it has ended.
  std::optional<PowerWindow> Add(absl::Duration time, double joules);

 private:
  struct Reading {
    absl::Duration time;
    double joules;
  };
  // The latest two windows in a row.
  struct Halves {
    double earlier_watts, later_watts;
    PowerWindow whole;
  };

  // The latest step that is at least `length`, and a run, before the step `end`.
  std::optional<size_t> StepBefore(size_t end, absl::Duration length) const;
  PowerWindow Between(size_t first, size_t last) const;
  std::optional<Halves> LatestHalves(absl::Duration length) const;
  std::optional<PowerWindow> Quick() const;
  std::optional<PowerWindow> NearSettled() const;
  std::optional<PowerWindow> Settle();

  PowerHistory& history_;
  absl::Duration run_time_;
  absl::Duration start_;
  std::optional<Reading> last_;
  std::vector<Reading> steps_;
};

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_POWER_H_
