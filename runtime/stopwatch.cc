#include "runtime/stopwatch.h"

#include "absl/time/clock.h"
#include "core/base/steady_clock.h"

namespace hone::runtime {
namespace {

constexpr absl::Duration kTestPause = absl::Milliseconds(1);
constexpr double kWidestRateRatio = 1.25;
// A clock may give one odd reading and still be sound.
constexpr int kMostRateTests = 3;

}  // namespace

// Whether the device's clock and the host's agree on the time between two small copies. The host
// knows it only within bounds, which a busy machine widens, so a sound clock always passes.
bool Stopwatch::KeepsHostsRate() {
  constexpr size_t kBytes = 256;
  const Memory from = device_.Allocate(kBytes);
  const Memory to = device_.Allocate(kBytes);
  struct Copy {
    absl::Duration queued, finished;
    Event event;
  };
  const auto run_copy = [&] {
    Copy copy{.queued = SteadyClock()};
    queue_.Copy(from, to, kBytes, {.done = &copy.event});
    device_.Wait({&copy.event, 1});
    copy.finished = SteadyClock();
    return copy;
  };
  run_copy();  // It allocates the buffers, which would widen the bounds.
  for (int test = 0; test < kMostRateTests; ++test) {
    const Copy first = run_copy();
    absl::SleepFor(kTestPause);
    const Copy second = run_copy();
    const absl::Duration seen = device_.Elapsed(first.event, second.event);
    if (seen * kWidestRateRatio >= second.queued - first.finished &&
        seen <= (second.finished - first.queued) * kWidestRateRatio) {
      return true;
    }
  }
  return false;
}

Stopwatch::Reading Stopwatch::ReadDeviceClock(std::span<const Event> batch) const {
  Reading reading{.elapsed = device_.Elapsed(batch.front(), batch.back())};
  for (const Event& event : batch) reading.busy += device_.Elapsed(event, event);
  return reading;
}

void Stopwatch::Start() {
  if (!uses_device_clock()) queue_.Finish();
  Restart();
}

void Stopwatch::Restart() { start_ = SteadyClock(); }

Stopwatch::Reading Stopwatch::Stop(std::span<const Event> batch) {
  device_.Wait(batch);
  const absl::Duration by_host = SteadyClock() - start_;
  queue_.Finish();
  if (!clock_is_sound_) {
    const absl::Duration busy = ReadDeviceClock(batch).busy;
    const bool is_possible = busy > absl::ZeroDuration() && busy <= by_host * kWidestRateRatio;
    clock_is_sound_ = is_possible && KeepsHostsRate();
  }
  return uses_device_clock() ? ReadDeviceClock(batch) : Reading{by_host, by_host};
}

}  // namespace hone::runtime
