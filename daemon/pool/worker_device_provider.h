#ifndef HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_
#define HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_

#include "daemon/pool/callers.h"
#include "daemon/pool/sharing_sensor.h"
#include "daemon/pool/worker_device.h"
#include "daemon/scheduler/device_provider.h"

namespace hone {

// Opens a real device for jobs, through workers that start when a job first needs them.
class WorkerDeviceProvider : public DeviceProvider {
 public:
  // `builder_count` is for requested jobs. The references must outlive this object.
  WorkerDeviceProvider(WorkerSettings settings, v1::Device device, int builder_count,
                       RecentClients& clients, Callers& callers);

  std::unique_ptr<JobDevice> Open(const Study& study, const JobOptions& options, bool few_workers,
                                  std::stop_token stop) override;
  void Release() override;
  std::optional<bool> IsUsedByOthers() override { return sensor_.IsShared(); }

 private:
  std::set<int> ProcessIds();

  const WorkerSettings settings_;
  const v1::Device device_;
  const int builder_count_;
  Callers& callers_;
  Mutex mutex_;
  std::unique_ptr<DeviceWorkers> workers_ ABSL_GUARDED_BY(mutex_);  // The sensor reads this too.
  SharingSensor sensor_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_DEVICE_PROVIDER_H_
