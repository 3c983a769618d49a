#include "daemon/worker/throttle.h"

#include "absl/time/clock.h"
#include "daemon/worker/nvml.h"

namespace hone {
namespace {

constexpr absl::Duration kInterval = absl::Milliseconds(50);

}  // namespace

ThrottleSensor::ThrottleSensor(const v1::Device& device) {
  if (device.vendor() != "nvidia") return;
  watcher_ = std::jthread([this, device](const std::stop_token& stop) {
    const std::optional<Nvml> nvml = Nvml::Open(device);
    while (nvml && !stop.stop_requested()) {
      const std::optional<bool> throttled = nvml->Throttled();
      if (!throttled) break;
      state_ = *throttled ? 1 : 0;
      absl::SleepFor(kInterval);
    }
    state_ = -1;
  });
}

std::optional<bool> ThrottleSensor::Throttled() const {
  const int state = state_;
  if (state < 0) return std::nullopt;
  return state == 1;
}

}  // namespace hone
