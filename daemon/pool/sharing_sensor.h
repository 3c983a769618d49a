#ifndef HONE_DAEMON_POOL_SHARING_SENSOR_H_
#define HONE_DAEMON_POOL_SHARING_SENSOR_H_

#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/pool/worker.h"

namespace hone {

// The processes that have reported timings to the daemon lately. Safe from any thread.
class RecentClients {
 public:
  void Note(int process_id);
  std::set<int> ProcessIds();

 private:
  Mutex mutex_;
  std::map<int, absl::Duration> last_heard_ ABSL_GUARDED_BY(mutex_);
};

// Whether one of the processes that the driver has `listed` is busy, and is neither a worker nor a
// client.
//
// In a container the driver may number processes as the host does, so that none is recognized. So
// each worker or client that is not listed accounts for one listed process that is unknown.
bool HasBusyOtherProcess(const std::vector<worker::DeviceUser>& listed,
                         const std::set<int>& workers, const std::set<int>& clients);

// Tells whether a process other than Hone's workers and clients is using a GPU. The sensor's own
// worker, which takes none of the device's memory, asks the driver five times a second.
class SharingSensor {
 public:
  // `workers` returns the processes that have the device open for Hone, and is called from another
  // thread. `clients` must outlive this object.
  SharingSensor(const WorkerSettings& settings, const v1::Device& device,
                std::function<std::set<int>()> workers, RecentClients& clients);

  // Waits only for the first reading. Returns nothing if the driver cannot tell.
  std::optional<bool> IsShared();

 private:
  void Watch(Worker& worker, const v1::Device& device, const std::stop_token& stop);

  const std::function<std::set<int>()> workers_;
  RecentClients& clients_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  bool has_reading_ ABSL_GUARDED_BY(mutex_);
  std::optional<bool> shared_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SHARING_SENSOR_H_
