#ifndef HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_
#define HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_

#include <memory>
#include <mutex>

#include "daemon/pool/device_workers.h"
#include "daemon/pool/sharing_sensor.h"
#include "daemon/scheduler/device_provider.h"

namespace hone {

// A real device's workers, which are started when a job needs them.
class WorkerDeviceProvider : public DeviceProvider {
 public:
  // `builder_count` is for requested jobs. `clients` must outlive it.
  WorkerDeviceProvider(WorkerSettings settings, v1::Device device, int builder_count,
                       Clients& clients);

  std::unique_ptr<Device> Open(const Study& study, absl::Duration timeout, bool background,
                               std::stop_token stop) override;
  void Release() override;
  std::optional<bool> Shared() override { return sensor_.Shared(); }

 private:
  std::set<int> ProcessIds();

  const WorkerSettings settings_;
  const v1::Device device_;
  const int builder_count_;
  std::mutex mutex_;  // Guards changes to crew_ against the sensor.
  std::unique_ptr<DeviceWorkers> workers_;
  SharingSensor sensor_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_
