#include "client/layer/wait_accounting.h"

#include <algorithm>

namespace hone::layer {

void WaitAccounting::NoteLaunch(const void* queue, LaunchSlot* slot) {
  last_queue_.store(queue, std::memory_order_relaxed);
  ++launch_count_;
  // A kernel's first launch is not charged, because PoCL compiles the kernel during it.
  if (slot == nullptr || slot->stage != SlotStage::kWatched || slot->launch_count <= 1) return;
  const std::scoped_lock lock(mutex_);
  ++watched_counts_[slot];
  has_watched_ = true;
}

void WaitAccounting::NoteWait(const void* queue, std::chrono::nanoseconds waited) {
  constexpr std::chrono::milliseconds kBrief(1);
  if (queue != nullptr && queue != last_queue_ && waited < kBrief) return;
  const int64_t launch_count = launch_count_.exchange(0);
  if (!has_watched_) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [slot, count] : watched_counts_) {
    // Another thread may have launched since the exchange above.
    slot->time_ns += waited.count() / std::max(launch_count, count) * count;
  }
  watched_counts_.clear();
  has_watched_ = false;
}

}  // namespace hone::layer
