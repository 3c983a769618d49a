#ifndef HONE_DAEMON_POOL_DEVICE_WORKERS_H_
#define HONE_DAEMON_POOL_DEVICE_WORKERS_H_

#include "absl/status/statusor.h"
#include "daemon/pool/build_pool.h"
#include "daemon/pool/worker.h"
#include "hone/v1/service.pb.h"

namespace hone {

// The workers of one device. They outlast a job, so that the next one need not start them.
struct DeviceWorkers {
  DeviceWorkers(const WorkerSettings& settings, const v1::Device& device, int builder_count)
      : settings(settings), timer(settings, device), builders(settings, device, builder_count) {}

  const WorkerSettings settings;
  Worker timer;
  BuildPool builders;
};

// As many builders as this machine's cores and memory, and the device's memory, can carry.
int BuilderCount(const v1::Device& device);

// Asks a worker for the devices. A driver that crashes or hangs gives none, and a notice.
absl::StatusOr<v1::ListDevicesResponse> DiscoverDevices(const WorkerSettings& settings,
                                                        const std::stop_token& stop);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DEVICE_WORKERS_H_
