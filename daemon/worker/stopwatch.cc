#include "daemon/worker/stopwatch.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/steady_clock.h"

namespace hone {
namespace {

constexpr absl::Duration kTestPause = absl::Milliseconds(1);
constexpr double kWidestRateRatio = 1.25;
// One odd reading does not condemn a clock.
constexpr int kMostRateTests = 3;

// Whether the device's clock and the host's agree on the time between two small copies. The host
// knows it only within bounds, which a busy machine widens, so a sound clock always passes.
bool KeepsHostsRate(const Context& context) {
  constexpr size_t kBytes = 256;
  const cl::Buffer buffer(context.context, CL_MEM_READ_WRITE, 2 * kBytes);
  struct Copy {
    absl::Duration queued, finished;
    cl::Event event;
  };
  const auto run_copy = [&] {
    Copy copy{.queued = SteadyClock()};
    context.queue.enqueueCopyBuffer(buffer, buffer, 0, kBytes, kBytes, nullptr, &copy.event);
    copy.event.wait();
    copy.finished = SteadyClock();
    return copy;
  };
  run_copy();  // It allocates the buffer, which would widen the bounds.
  for (int test = 0; test < kMostRateTests; ++test) {
    const Copy first = run_copy();
    absl::SleepFor(kTestPause);
    const Copy second = run_copy();
    const absl::Duration seen = Span(first.event, second.event);
    if (seen * kWidestRateRatio >= second.queued - first.finished &&
        seen <= (second.finished - first.queued) * kWidestRateRatio) {
      return true;
    }
  }
  return false;
}

Stopwatch::Reading ReadDeviceClock(const std::vector<cl::Event>& batch) {
  Stopwatch::Reading reading{.elapsed = Span(batch.front(), batch.back())};
  for (const cl::Event& event : batch) reading.busy += Span(event, event);
  return reading;
}

}  // namespace

Stopwatch::Stopwatch(const Context& context) : context_(context) {
  if (context.clock != Clock::kDevice) context.queue.finish();
  Restart();
}

void Stopwatch::Restart() { start_ = SteadyClock(); }

Stopwatch::Reading Stopwatch::Stop(const std::vector<cl::Event>& batch) {
  cl::Event::waitForEvents(batch);
  const absl::Duration by_host = SteadyClock() - start_;
  context_.queue.finish();
  if (context_.clock == Clock::kUntested) {
    const absl::Duration busy = ReadDeviceClock(batch).busy;
    const bool possible = busy > absl::ZeroDuration() && busy <= by_host * kWidestRateRatio;
    context_.clock = possible && KeepsHostsRate(context_) ? Clock::kDevice : Clock::kHost;
  }
  return context_.clock == Clock::kDevice ? ReadDeviceClock(batch) : Reading{by_host, by_host};
}

}  // namespace hone
