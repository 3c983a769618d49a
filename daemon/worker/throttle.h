#ifndef HONE_DAEMON_WORKER_THROTTLE_H_
#define HONE_DAEMON_WORKER_THROTTLE_H_

#include <atomic>
#include <optional>
#include <thread>

#include "hone/v1/device.pb.h"

namespace hone {

// Tells whether a GPU is holding its clocks down for power or heat, through NVIDIA's NVML where
// that is installed. A thread of its own does the asking, so no sample waits for the driver.
class ThrottleSensor {
 public:
  explicit ThrottleSensor(const v1::Device& device);

  // As of the last 50 ms; absent if the device cannot tell.
  std::optional<bool> Throttled() const;

 private:
  std::atomic<int> state_ = -1;
  std::jthread watcher_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_THROTTLE_H_
