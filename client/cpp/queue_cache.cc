#include "client/cpp/queue_cache.h"

#include <algorithm>

#include "client/cpp/errors.h"

namespace hone::library {

std::shared_ptr<BorrowedQueue> QueueCache::Get(void* native) {
  if (native == nullptr) throw BadInput("the queue is null");
  const std::scoped_lock lock(mutex_);
  // No other queue can have the same address while this one's commands may use the scratch.
  const auto found = std::ranges::find(recent_, native, &BorrowedQueue::native);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  std::unique_ptr<runtime::Queue> queue = device_.BorrowQueue(native);
  if (queue == nullptr) {
    throw BadInput("the queue is not of this client's context and device; give each its own");
  }
  recent_.push_front(std::make_shared<BorrowedQueue>(device_, native, std::move(queue)));
  if (recent_.size() > kMostQueues) recent_.pop_back();
  return recent_.front();
}

}  // namespace hone::library
