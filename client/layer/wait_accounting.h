#ifndef HONE_CLIENT_LAYER_WAIT_ACCOUNTING_H_
#define HONE_CLIENT_LAYER_WAIT_ACCOUNTING_H_

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "client/layer/shared_state.h"

namespace hone::layer {

// A process's launches since it last waited for the device, which share the time of its next wait.
//
// That is all the timing that `hone run` needs, and leaves the program's queues alone. Profiling
// could slow all their launches, and NVIDIA's driver reports CL_RUNNING only once a launch has
// ended. Safe from any thread.
class WaitAccounting {
 public:
  // `site` is null for a launch that is not followed. Otherwise it has counted this launch.
  void NoteLaunch(const void* queue, LaunchSlot* slot);
  // Adds their shares to the watched sites' times, and starts afresh. `queue` is null for a
  // wait on events. A brief wait on another queue than the last launch's changes nothing.
  void NoteWait(const void* queue, std::chrono::nanoseconds waited);

 private:
  std::atomic<int64_t> launch_count_ = 0;
  std::atomic<const void*> last_queue_ = nullptr;
  std::atomic<bool> has_watched_ = false;
  std::mutex mutex_;
  std::map<LaunchSlot*, int64_t> watched_counts_;
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_WAIT_ACCOUNTING_H_
