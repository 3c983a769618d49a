#ifndef HONE_DAEMON_POOL_DEVICE_FINDER_H_
#define HONE_DAEMON_POOL_DEVICE_FINDER_H_

#include <thread>
#include <utility>

#include "daemon/pool/worker.h"

namespace hone {

// Lists the devices through a worker. Not thread-safe.
class DeviceFinder {
 public:
  explicit DeviceFinder(WorkerSettings settings) : settings_(std::move(settings)) {}

  // Asks a new worker. If a driver crashes or hangs, there are no devices, and a notice.
  absl::StatusOr<v1::ListDevicesResponse> Find(const std::stop_token& stop);

 private:
  const WorkerSettings settings_;
  std::jthread keeper_;  // Holds the last worker for a moment.
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DEVICE_FINDER_H_
