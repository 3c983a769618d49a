#ifndef HONE_DAEMON_SERVICE_QUERY_POOL_H_
#define HONE_DAEMON_SERVICE_QUERY_POOL_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hone {

// A fixed number of threads for the queries that must wait, so that a burst of them starts none.
// Safe from any thread.
class QueryPool {
 public:
  QueryPool(int thread_count, size_t most_unfinished);

  // False if too many are waiting or running.
  bool Submit(std::function<void()> query);

 private:
  void Work(const std::stop_token& stop);

  const size_t most_unfinished_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  size_t unfinished_count_ = 0;
  std::deque<std::function<void()>> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_QUERY_POOL_H_
