#ifndef HONE_DAEMON_SERVICE_DEVICE_LIST_H_
#define HONE_DAEMON_SERVICE_DEVICE_LIST_H_

#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "hone/v1/service.pb.h"

namespace hone {

// The daemon's devices. They are discovered on first use, and again only while there are none, so
// an index keeps its meaning. Safe from any thread.
class DeviceList {
 public:
  using Discover = std::function<absl::StatusOr<v1::ListDevicesResponse>()>;

  explicit DeviceList(Discover discover) : discover_(std::move(discover)) {}

  absl::StatusOr<v1::ListDevicesResponse> List();
  // Those that have been discovered, if any.
  v1::ListDevicesResponse Known();
  // See hone.v1.GetDeviceRequest.
  absl::StatusOr<v1::GetDeviceResponse> Select(const std::string& selector);

 private:
  const Discover discover_;
  // Writing takes both, so that Known() does not wait for a discovery.
  std::mutex discovery_mutex_;
  std::mutex mutex_;
  v1::ListDevicesResponse known_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_DEVICE_LIST_H_
