#ifndef HONE_CLIENT_LAYER_WAIT_ACCOUNTING_H_
#define HONE_CLIENT_LAYER_WAIT_ACCOUNTING_H_

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "client/layer/shared_state.h"

namespace hone::layer {

// Estimates device time for `hone run`, by dividing each of the program's waits equally among the
// launches since the previous wait. Safe from any thread.
//
// Event timing is avoided because profiling could slow all of a queue's launches, and NVIDIA's
// driver reports CL_RUNNING only after a launch has ended.
class WaitAccounting {
 public:
  // `slot` is null for an untracked launch. Otherwise its launch_count must include this launch.
  void NoteLaunch(const void* queue, LaunchSlot* slot);
  // Adds each watched slot's share of `waited` to its time. `queue` is null for a wait on events. A
  // brief wait on another queue than the last launch's is ignored.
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
