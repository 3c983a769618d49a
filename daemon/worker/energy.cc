#include "daemon/worker/energy.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/base/steady_clock.h"
#include "core/stats/power.h"

namespace hone {
namespace {

constexpr absl::Duration kCounterPollInterval = absl::Microseconds(500);
constexpr absl::Duration kCounterPatience = absl::Seconds(2);
// This much work is kept queued, so that the device never waits for the host.
constexpr absl::Duration kBacklog = absl::Milliseconds(5);
constexpr int64_t kMostRunsQueued = 256;

std::optional<stats::PowerWindow> WatchPower(const Nvml& nvml, stats::PowerGauge gauge,
                                             const std::stop_token& stop) {
  std::optional<double> last_joules;
  absl::Duration give_up = absl::InfiniteDuration();
  while (SteadyClock() < give_up && !stop.stop_requested()) {
    const std::optional<double> joules = nvml.Joules();
    if (!joules) break;
    const absl::Duration now = SteadyClock();
    if (const std::optional<stats::PowerWindow> window = gauge.Add(now, *joules)) return window;
    if (std::exchange(last_joules, joules) != joules) give_up = now + kCounterPatience;
    absl::SleepFor(kCounterPollInterval);
  }
  return std::nullopt;
}

// When a run ended.
struct RunEnd {
  absl::Duration seen;   // By the host.
  absl::Duration exact;  // By the best clock that there is.
};

// The mean time of the runs that ended after `opening`, since the clocks may have changed before
// it. There must be two runs.
absl::Duration MeanRunTime(const std::vector<RunEnd>& ends, absl::Duration opening) {
  const auto first =
      std::ranges::lower_bound(ends.begin() + 1, ends.end() - 1, opening, {}, &RunEnd::seen);
  return (ends.back().exact - (first - 1)->exact) / (ends.end() - first);
}

}  // namespace

absl::StatusOr<worker::Run> MeasureEnergy(
    DeviceContext& context, const Nvml& nvml, stats::PowerHistory& history, absl::Duration run_time,
    const std::function<void(std::vector<runtime::Event>&)>& enqueue_run) {
  const runtime::Device& device = context.device();
  std::deque<std::vector<runtime::Event>> queued;  // Each run's launches.
  const auto add_run = [&] {
    enqueue_run(queued.emplace_back());
    context.queue().Flush();
  };
  const int64_t depth =
      std::clamp<int64_t>(kBacklog / std::max(run_time, absl::Nanoseconds(1)), 2, kMostRunsQueued);
  while (std::ssize(queued) < depth) add_run();
  const runtime::Event first = queued.front().front();

  // Reading the counter takes milliseconds, so it has a thread of its own.
  std::optional<stats::PowerWindow> window;
  std::atomic<bool> closed = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    window = WatchPower(nvml, stats::PowerGauge(history, run_time), stop);
    closed = true;
  });
  std::vector<RunEnd> ends;
  for (; !queued.empty(); queued.pop_front()) {
    const std::vector<runtime::Event>& launches = queued.front();
    device.Wait(launches);
    const absl::Duration now = SteadyClock();
    absl::Duration busy;
    for (const runtime::Event& launch : launches) busy += device.Elapsed(launch, launch);
    context.CountRuns(1, std::ssize(launches), busy);
    const bool is_exact = context.stopwatch().uses_device_clock();
    ends.push_back({now, is_exact ? device.Elapsed(first, launches.back()) : now});
    if (!closed) add_run();
  }
  if (!window) {
    return absl::FailedPreconditionError("the energy counter of " + context.info().name() +
                                         " does not advance");
  }
  const absl::Duration time = MeanRunTime(ends, window->opening);
  worker::Run run;
  run.set_time_ns(absl::ToInt64Nanoseconds(time));
  run.set_joules(window->watts * absl::ToDoubleSeconds(time));
  return run;
}

}  // namespace hone
