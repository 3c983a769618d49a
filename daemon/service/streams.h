#ifndef HONE_DAEMON_SERVICE_STREAMS_H_
#define HONE_DAEMON_SERVICE_STREAMS_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace hone {

// Bounds the streaming calls, each of which holds a thread, and ends those whose callers have
// stalled. Safe from any thread.
class Streams {
 public:
  // Runs one read or write, which may block, and gives its result.
  using Transfer = std::function<bool(const std::function<bool()>&)>;

  Streams(size_t most, absl::Duration patience);

  // Runs one call's `body`, or refuses it past the limit. If a transfer takes longer than the
  // patience, `cancel` is called from another thread.
  absl::Status Run(std::function<void()> cancel,
                   const std::function<absl::Status(const Transfer&)>& body);

 private:
  struct Call {
    std::function<void()> cancel;
    std::optional<absl::Time> deadline;
  };

  void Watch(const std::stop_token& stop);

  const size_t most_;
  const absl::Duration patience_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Call> calls_;
  std::jthread watcher_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_STREAMS_H_
