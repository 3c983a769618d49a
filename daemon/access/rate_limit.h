#ifndef HONE_DAEMON_ACCESS_RATE_LIMIT_H_
#define HONE_DAEMON_ACCESS_RATE_LIMIT_H_

#include <map>
#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace hone {

// Limits each caller to a rate, with a burst of one second's worth. Safe from any thread.
class RateLimit {
 public:
  // New callers are refused while this many others have called within the last second.
  static constexpr size_t kMostCallers = 16384;

  explicit RateLimit(double per_second) : interval_(absl::Seconds(1) / per_second) {}

  // Returns whether the call is within the limit. `now` comes from a steady clock.
  bool Admit(const std::string& caller, absl::Duration now);

 private:
  const absl::Duration interval_;
  absl::Mutex mutex_;
  // When each caller's allowance will be full again. Each admitted call adds `interval_`.
  std::map<std::string, absl::Duration> refilled_at_ ABSL_GUARDED_BY(mutex_);
  absl::Duration next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_RATE_LIMIT_H_
