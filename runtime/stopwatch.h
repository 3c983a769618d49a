#ifndef HONE_RUNTIME_STOPWATCH_H_
#define HONE_RUNTIME_STOPWATCH_H_

#include <optional>
#include <span>

#include "absl/time/time.h"
#include "runtime/backend.h"

namespace hone::runtime {

// Times batches of commands on one queue: by the device's clock, or by the host's where that is
// useless. The first batch tests the clock, which takes about a millisecond and builds nothing.
class Stopwatch {
 public:
  struct Reading {
    absl::Duration busy;     // The sum of the commands' own times.
    absl::Duration elapsed;  // From the first one's start to the last one's end.
  };

  // The references must outlive it.
  Stopwatch(Device& device, Queue& queue) : device_(device), queue_(queue) {}

  // Call it before the batch is queued. It may wait for what is queued already.
  void Start();
  // For a batch that is held back: call it just before the release.
  void Restart();
  // Waits for the batch. By the host's clock, both times include the gaps and the driver's latency.
  Reading Stop(std::span<const Event> batch);

  // False until the first batch has been timed.
  bool uses_device_clock() const { return clock_is_sound_.value_or(false); }

 private:
  bool KeepsHostsRate();
  Reading ReadDeviceClock(std::span<const Event> batch) const;

  Device& device_;
  Queue& queue_;
  std::optional<bool> clock_is_sound_;
  absl::Duration start_;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_STOPWATCH_H_
