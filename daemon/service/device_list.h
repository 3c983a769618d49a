#ifndef HONE_DAEMON_SERVICE_DEVICE_LIST_H_
#define HONE_DAEMON_SERVICE_DEVICE_LIST_H_

#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "daemon/scheduler/mutex.h"
#include "hone/v1/service.pb.h"

namespace hone {

// The daemon's devices. They are discovered on first use, and again only while there are none, so
// an index keeps its meaning. Safe from any thread.
class DeviceList {
 public:
  using Discover = std::function<absl::StatusOr<v1::ListDevicesResponse>()>;

  explicit DeviceList(Discover discover) : discover_(std::move(discover)) {}

  absl::StatusOr<v1::ListDevicesResponse> List();
  // Returns the devices found so far, and never waits for a discovery.
  v1::ListDevicesResponse Known();
  // The arguments are as in hone.v1.GetDeviceRequest.
  absl::StatusOr<v1::GetDeviceResponse> Select(const std::string& selector, v1::Language language);

 private:
  const Discover discover_;
  Mutex discovery_mutex_;  // Allows one discovery at a time.
  Mutex mutex_;
  v1::ListDevicesResponse known_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_DEVICE_LIST_H_
