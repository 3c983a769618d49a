#ifndef HONE_DAEMON_POOL_SANITIZED_WORKERS_H_
#define HONE_DAEMON_POOL_SANITIZED_WORKERS_H_

#include <functional>
#include <list>
#include <set>

#include "daemon/pool/worker.h"

namespace hone {

// A device's workers under compute-sanitizer: one for each race check that is running. Safe from
// any thread.
class SanitizedWorkers {
 public:
  SanitizedWorkers(WorkerSettings settings, v1::Device device);

  // Calls `run` with a worker that has not started, and ends that worker afterwards.
  absl::StatusOr<worker::Reply> WithNewWorker(
      const std::function<absl::StatusOr<worker::Reply>(Worker&)>& run);

  std::set<int> ProcessIds();

 private:
  WorkerSettings settings_;
  const v1::Device device_;
  Mutex mutex_;
  std::list<Worker> workers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SANITIZED_WORKERS_H_
