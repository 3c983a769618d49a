#ifndef HONE_DAEMON_POOL_SHARING_SENSOR_H_
#define HONE_DAEMON_POOL_SHARING_SENSOR_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "daemon/pool/tenants.h"
#include "daemon/pool/worker.h"

namespace hone {

// Tells whether a process that is not Hone's, nor its client, is using a GPU. A worker of its own,
// which takes none of the device's memory, asks the driver five times a second.
class SharingSensor {
 public:
  // `workers` gives the processes that have the device open for Hone, and is called from another
  // thread. `clients` must outlive it.
  SharingSensor(const WorkerSettings& settings, const v1::Device& device,
                std::function<std::set<int>()> workers, Clients& clients);

  // Waits only for the first reading. Absent if the driver cannot tell.
  std::optional<bool> Shared();

 private:
  void Watch(Worker& worker, const v1::Device& device, const std::stop_token& stop);

  const std::function<std::set<int>()> workers_;
  Clients& clients_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_reading_ = false;
  std::optional<bool> shared_;
  std::jthread thread_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SHARING_SENSOR_H_
