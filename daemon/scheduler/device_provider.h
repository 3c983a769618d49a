#ifndef HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_
#define HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_

#include <memory>
#include <optional>
#include <stop_token>

#include "core/workload/study.h"
#include "daemon/tuning/job_device.h"
#include "daemon/tuning/options.h"

namespace hone {

// Opens one device for jobs, and keeps what they can reuse, such as worker processes. A provider is
// made, used and destroyed on one thread.
class DeviceProvider {
 public:
  virtual ~DeviceProvider() = default;

  // The result must be destroyed before the next Open() or Release(). With `few_workers`, it leaves
  // most cores and memory to applications.
  virtual std::unique_ptr<JobDevice> Open(const Study& study, const JobOptions& options,
                                          bool few_workers, std::stop_token stop) = 0;
  // Frees the device's memory until the next Open().
  virtual void Release() = 0;
  // Whether a process other than Hone's workers and clients is using the device, if that is known.
  virtual std::optional<bool> IsUsedByOthers() = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_DEVICE_PROVIDER_H_
