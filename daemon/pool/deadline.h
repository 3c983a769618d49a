#ifndef HONE_DAEMON_POOL_DEADLINE_H_
#define HONE_DAEMON_POOL_DEADLINE_H_

#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "daemon/pool/process.h"

namespace hone {

// Tracks the time that a worker has for one call. Time that the machine takes from the worker does
// not count: while it waits for a processor, is stopped by another process, or is frozen together
// with the daemon.
class Deadline {
 public:
  enum class State : uint8_t { kRunning, kPassed, kHeldUp, kStalled };

  // `process` must outlive this object. For a build only the processor's time counts, since no
  // source can make a compiler wait.
  Deadline(const Process& process, absl::Duration now, absl::Duration allowed, bool is_build);

  // Call this often. `now` is on a clock that stands still while the daemon pauses the worker.
  // Returns kHeldUp once another process has kept the worker stopped for the whole allowed time,
  // and kStalled for a build that has stopped computing, or has taken four times as long by the
  // clock.
  State Poll(absl::Duration now);

 private:
  // The longest that any of the process's threads has waited for a processor during the call.
  absl::Duration TimeStarved() const;
  State PollBuild(absl::Duration now, absl::Duration processor_time);

  const Process& process_;
  const absl::Duration allowed_;
  const absl::Duration start_;
  absl::Duration last_poll_;
  absl::Duration end_;
  absl::Duration stopped_;
  // How long the process had used or awaited a processor when a build was last looked at, and when
  // it is to be looked at again.
  absl::Duration activity_;
  absl::Duration stall_end_;
  std::optional<absl::Duration> processor_time_before_;  // Set only for a build.
  std::optional<std::map<std::string, absl::Duration>> starved_before_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DEADLINE_H_
