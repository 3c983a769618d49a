#include "daemon/worker/energy.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "absl/time/clock.h"
#include "daemon/stats/power.h"

namespace hone {
namespace {

constexpr absl::Duration kCounterPollInterval = absl::Microseconds(500);
constexpr absl::Duration kCounterPatience = absl::Seconds(2);
// This much work is kept queued, so that the device never waits for the host.
constexpr absl::Duration kBacklog = absl::Milliseconds(5);
constexpr int64_t kMostRunsQueued = 256;

std::optional<double> WatchPower(const Nvml& nvml, absl::Duration window,
                                 const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  stats::PowerWindow power(window);
  for (absl::Duration time; time < window + kCounterPatience && !stop.stop_requested();) {
    const std::optional<double> joules = nvml.Joules();
    if (!joules) break;
    time = absl::FromChrono(std::chrono::steady_clock::now() - start);
    if (const std::optional<double> watts = power.Add(time, *joules)) return watts;
    absl::SleepFor(kCounterPollInterval);
  }
  return std::nullopt;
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
  cl::Event last;

  // Reading the counter takes milliseconds, so it has a thread of its own. The window holds a whole
  // run at least, whose launches may differ in power.
  std::optional<double> watts;
  std::atomic<bool> closed = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    watts = WatchPower(nvml, std::max(stats::kLeastEnergyWindow, run_time), stop);
    closed = true;
  });
  while (!queued.empty()) {
    for (int k = 0; k < program.plan().launches_size(); ++k, queued.pop_front()) {
      last = queued.front();
      last.wait();
      context.tally.kernel_time += Span(last, last);
      ++context.tally.launch_count;
    }
    if (!closed) enqueue_run();
  }
  context.tally.run_count += run_count;
  if (!watts) {
    return absl::FailedPreconditionError("the energy counter of " + context.info.name() +
                                         " does not advance");
  }
  const absl::Duration time = Span(first, last) / run_count;
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  reply.set_time_ns(absl::ToInt64Nanoseconds(time));
  reply.set_joules(*watts * absl::ToDoubleSeconds(time));
  return reply;
}

}  // namespace hone
