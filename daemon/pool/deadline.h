#ifndef HONE_DAEMON_POOL_DEADLINE_H_
#define HONE_DAEMON_POOL_DEADLINE_H_

#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "daemon/pool/process.h"

namespace hone {

// The time that a worker has for one call. What the machine takes from it does not count: the time
// for which it waits for a processor, is stopped by another process, or is frozen with the daemon.
class Deadline {
 public:
  enum class State : uint8_t { kRunning, kPassed, kHeldUp };

  // `process` must outlive it. A build that has been mostly waiting, for the disk or for a linker
  // that is kept from running, gets several times as long.
  Deadline(const Process& process, absl::Duration now, absl::Duration allowed, bool is_build);

  // To be called often, with the time on a clock that stands still while the daemon pauses the
  // worker. Gives kHeldUp once another process has kept it stopped for as long as it was allowed.
  State Poll(absl::Duration now);

 private:
  absl::Duration TimeStarved() const;

  const Process& process_;
  const absl::Duration allowed_;
  const absl::Duration start_;
  absl::Duration last_poll_;
  absl::Duration end_;
  absl::Duration stopped_;
  std::optional<absl::Duration> processor_time_before_;  // Of a build.
  std::optional<std::map<std::string, absl::Duration>> starved_before_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DEADLINE_H_
