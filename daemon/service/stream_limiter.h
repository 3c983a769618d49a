#ifndef HONE_DAEMON_SERVICE_STREAM_LIMITER_H_
#define HONE_DAEMON_SERVICE_STREAM_LIMITER_H_

#include <functional>
#include <list>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "daemon/scheduler/mutex.h"

namespace hone {

// Limits the number of streaming calls, each of which holds a thread, and cancels those whose
// callers have stalled. Safe from any thread.
class StreamLimiter {
 public:
  // Runs one read or write, which may block, and returns its result.
  using Transfer = std::function<bool(const std::function<bool()>&)>;

  StreamLimiter(size_t most_calls, absl::Duration stall_timeout);

  // Runs one call's `body`, or fails with RESOURCE_EXHAUSTED if too many calls are running. If one
  // of the body's transfers outlasts the timeout, `cancel` is called from another thread.
  absl::Status Run(std::function<void()> cancel,
                   const std::function<absl::Status(const Transfer&)>& body);

 private:
  struct OpenCall {
    std::function<void()> cancel;
    absl::Duration deadline = absl::InfiniteDuration();  // On SteadyClock().
  };

  const size_t most_calls_;
  const absl::Duration stall_timeout_;
  Mutex mutex_;
  std::list<OpenCall> calls_ ABSL_GUARDED_BY(mutex_);
  std::jthread watcher_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_STREAM_LIMITER_H_
