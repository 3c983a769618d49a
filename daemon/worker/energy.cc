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

absl::StatusOr<worker::Reply> MeasureEnergy(const Context& context, const Nvml& nvml,
                                            Program& program, const BuffersByName& buffers,
                                            const std::function<void()>& restore,
                                            absl::Duration run_time) {
  int64_t run_count = 0;
  std::deque<cl::Event> queued;
  const auto enqueue_run = [&] {
    restore();
    for (int k = 0; k < program.plan().launches_size(); ++k) {
      const auto& global = program.plan().launches(k).global_size();
      queued.push_back(program.Enqueue(k, buffers, {global.begin(), global.end()}));
    }
    context.queue.flush();
    ++run_count;
  };
  const int64_t depth =
      std::clamp<int64_t>(kBacklog / std::max(run_time, absl::Nanoseconds(1)), 2, kMostRunsQueued);
  while (run_count < depth) enqueue_run();
  const cl::Event first = queued.front();

  // Reading the counter takes milliseconds, so it has a thread of its own.
  std::optional<stats::PowerWindow> window;
  std::atomic<bool> closed = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    window = WatchPower(nvml, stats::PowerGauge(program.power_history(), run_time), stop);
    closed = true;
  });
  std::vector<RunEnd> ends;
  while (!queued.empty()) {
    cl::Event last;
    for (int k = 0; k < program.plan().launches_size(); ++k, queued.pop_front()) {
      last = queued.front();
      last.wait();
      context.tally.kernel_time += Span(last, last);
      ++context.tally.launch_count;
    }
    const absl::Duration now = SteadyClock();
    ends.push_back({now, context.clock == Clock::kDevice ? Span(first, last) : now});
    if (!closed) enqueue_run();
  }
  context.tally.run_count += run_count;
  if (!window) {
    return absl::FailedPreconditionError("the energy counter of " + context.info.name() +
                                         " does not advance");
  }
  const absl::Duration time = MeanRunTime(ends, window->opening);
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  reply.set_time_ns(absl::ToInt64Nanoseconds(time));
  reply.set_joules(window->watts * absl::ToDoubleSeconds(time));
  return reply;
}

}  // namespace hone
