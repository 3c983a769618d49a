// Works out a device's power from an energy counter that advances in steps. Uses no device.

#ifndef HONE_CORE_STATS_POWER_H_
#define HONE_CORE_STATS_POWER_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/time/time.h"

namespace hone::stats {

// Long enough for three steps of the slowest counters, which advance every 100 ms, and their
// jitter. Every sample but a candidate's first three takes at least two such windows.
inline constexpr absl::Duration kLeastEnergyWindow = absl::Milliseconds(260);

// What the earlier samples of one candidate have shown.
struct PowerHistory {
  int sample_count = 0;
  std::optional<double> settled_watts;  // From the last sample that had a full warm-up.
};

// The mean power from the time `opening` to the counter's latest step.
struct PowerWindow {
  absl::Duration opening;
  double watts = 0;
};

// Takes one sample of a candidate's power. The candidate must be running from the first reading
// until the sample ends. Not thread-safe.
//
// A GPU's power ramps up with its clocks, and can then exceed its cap for a while. So:
// - A candidate's first three samples, which only screen it, measure the first two steps.
// - The next sample warms up for a second, and then measures a second whose halves agree.
// - A later sample ends as soon as two windows in a row are near that settled power. If none are,
//   it warms up and settles again.
//
// A reading is stale by up to a step, so windows open and close only where the counter is seen to
// advance.
class PowerGauge {
 public:
  // `history` must outlive the gauge, and is updated when the sample ends. Each window lasts at
  // least `run_time`, since the launches of a run may differ in power.
  PowerGauge(PowerHistory& history, absl::Duration run_time)
      : history_(history), run_time_(run_time) {}

  // Takes the counter's reading at `time`. Gives the result once the sample has ended.
  std::optional<PowerWindow> Add(absl::Duration time, double joules);

 private:
  struct CounterReading {
    absl::Duration time;
    double joules;
  };
  // The latest two windows in a row.
  struct Halves {
    double earlier_watts, later_watts;
    PowerWindow whole;
  };

  // The latest step that precedes the step `end` by at least `length`, and by at least one run.
  std::optional<size_t> StepBefore(size_t end, absl::Duration length) const;
  PowerWindow Between(size_t first, size_t last) const;
  std::optional<Halves> LatestHalves(absl::Duration length) const;
  std::optional<PowerWindow> QuickWindow() const;
  std::optional<PowerWindow> WindowNearSettledPower() const;
  std::optional<PowerWindow> WindowAfterSettling();

  PowerHistory& history_;
  absl::Duration run_time_;
  absl::Duration start_;
  std::optional<CounterReading> last_;
  std::vector<CounterReading> steps_;
};

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_POWER_H_
