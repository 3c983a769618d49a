#include "daemon/service/query_pool.h"

#include <utility>

namespace hone {

QueryPool::QueryPool(int thread_count, size_t most_unfinished) : most_unfinished_(most_unfinished) {
  for (int k = 0; k < thread_count; ++k) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

bool QueryPool::Submit(std::function<void()> query) {
  const std::scoped_lock lock(mutex_);
  if (unfinished_count_ >= most_unfinished_) return false;
  ++unfinished_count_;
  waiting_.push_back(std::move(query));
  changed_.notify_one();
  return true;
}

void QueryPool::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    const std::function<void()> query = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    query();
    lock.lock();
    --unfinished_count_;
  }
}

}  // namespace hone
