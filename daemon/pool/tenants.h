// Who else is using a GPU.

#ifndef HONE_DAEMON_POOL_TENANTS_H_
#define HONE_DAEMON_POOL_TENANTS_H_

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "absl/time/time.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// The processes that have reported to the daemon lately. Safe from any thread.
class Clients {
 public:
  static constexpr absl::Duration kMemory = absl::Seconds(10);
  static constexpr size_t kMost = 1024;

  void Note(int process_id);
  std::set<int> Recent();

 private:
  std::mutex mutex_;
  std::map<int, absl::Duration> last_heard_;
};

// Whether one of `tenants` is busy, and neither a worker nor a client.
//
// In a container the driver may number processes as the host does, so that none is recognized.
// Each of ours that is not listed therefore accounts for one that is listed and unknown. Pure.
bool HasBusyStranger(const std::vector<worker::Tenant>& tenants, const std::set<int>& workers,
                     const std::set<int>& clients);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_TENANTS_H_
