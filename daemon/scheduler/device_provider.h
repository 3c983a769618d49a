#ifndef HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_
#define HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_

#include <memory>
#include <optional>
#include <stop_token>

#include "core/workload/study.h"
#include "daemon/tuning/device.h"

namespace hone {

// What stays up between one device's jobs, such as its worker processes. It is made, used and
// destroyed on that device's thread.
class DeviceProvider {
 public:
  virtual ~DeviceProvider() = default;

  // In the background, it keeps to a few workers.
  virtual std::unique_ptr<Device> Open(const Study& study, absl::Duration timeout, bool background,
                                       std::stop_token stop) = 0;
  // Frees the device's memory, until the next Open().
  virtual void Release() = 0;
  // Whether a process that is not a client is using the device. Absent if it cannot tell.
  virtual std::optional<bool> Shared() = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_
