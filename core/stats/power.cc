#include "core/stats/power.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hone::stats {
namespace {

constexpr int kQuickSamples = 3;
constexpr absl::Duration kQuickWindow = absl::Milliseconds(160);

constexpr absl::Duration kWarmUp = absl::Seconds(1);
// If the power has not settled after this long, it is measured as it is.
constexpr absl::Duration kLongestWarmUp = absl::Milliseconds(2500);
constexpr absl::Duration kSettledHalf = absl::Milliseconds(460);

// Two powers agree within this fraction, which allows for the jitter in when a step is seen.
constexpr double kAgreement = 0.04;

bool Agree(double watts, double other) { return std::abs(watts - other) <= kAgreement * other; }

}  // namespace

std::optional<PowerWindow> PowerGauge::Add(absl::Duration time, double joules) {
  const std::optional<CounterReading> before = std::exchange(last_, CounterReading{time, joules});
  if (!before) start_ = time;
  if (!before || joules == before->joules) return std::nullopt;
  if (joules < before->joules) {  // The driver has reset the counter.
    steps_.clear();
    return std::nullopt;
  }
  steps_.push_back({before->time + (time - before->time) / 2, joules});

  const bool is_quick = history_.sample_count < kQuickSamples;
  std::optional<PowerWindow> window = is_quick ? QuickWindow() : WindowNearSettledPower();
  if (!window && !is_quick) window = WindowAfterSettling();
  if (window) ++history_.sample_count;
  return window;
}

std::optional<size_t> PowerGauge::StepBefore(size_t end, absl::Duration length) const {
  const absl::Duration latest = steps_[end].time - std::max(length, run_time_);
  const size_t count =
      std::ranges::upper_bound(steps_, latest, {}, &CounterReading::time) - steps_.begin();
  return count == 0 ? std::nullopt : std::optional(count - 1);
}

PowerWindow PowerGauge::Between(size_t first, size_t last) const {
  const double seconds = absl::ToDoubleSeconds(steps_[last].time - steps_[first].time);
  return {steps_[first].time, (steps_[last].joules - steps_[first].joules) / seconds};
}

std::optional<PowerGauge::Halves> PowerGauge::LatestHalves(absl::Duration length) const {
  const size_t last = steps_.size() - 1;
  const std::optional<size_t> middle = StepBefore(last, length);
  const std::optional<size_t> first = middle ? StepBefore(*middle, length) : std::nullopt;
  if (!middle || !first) return std::nullopt;
  return Halves{Between(*first, *middle).watts, Between(*middle, last).watts,
                Between(*first, last)};
}

std::optional<PowerWindow> PowerGauge::QuickWindow() const {
  const std::optional<size_t> first = StepBefore(steps_.size() - 1, kQuickWindow);
  if (!first) return std::nullopt;
  return Between(*first, steps_.size() - 1);
}

std::optional<PowerWindow> PowerGauge::WindowNearSettledPower() const {
  const std::optional<Halves> halves = LatestHalves(kLeastEnergyWindow);
  if (!halves || !history_.settled_watts) return std::nullopt;
  const bool near = Agree(halves->earlier_watts, *history_.settled_watts) &&
                    Agree(halves->later_watts, *history_.settled_watts);
  return near ? std::optional(halves->whole) : std::nullopt;
}

std::optional<PowerWindow> PowerGauge::WindowAfterSettling() {
  const std::optional<Halves> halves = LatestHalves(kSettledHalf);
  if (!halves) return std::nullopt;
  const absl::Duration warm_up = halves->whole.opening - start_;
  const bool steady = Agree(halves->earlier_watts, halves->later_watts);
  if (warm_up < (steady ? kWarmUp : kLongestWarmUp)) return std::nullopt;
  history_.settled_watts = halves->whole.watts;
  return halves->whole;
}

}  // namespace hone::stats
