#ifndef HONE_DAEMON_ACCESS_RATE_LIMIT_H_
#define HONE_DAEMON_ACCESS_RATE_LIMIT_H_

#include <algorithm>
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
  bool Admit(const std::string& caller, absl::Duration now) {
    constexpr absl::Duration kBurst = absl::Seconds(1);
    const absl::MutexLock lock(&mutex_);
    if (now >= next_sweep_) {
      std::erase_if(refilled_at_, [&](const auto& entry) { return entry.second <= now; });
      next_sweep_ = now + kBurst;
    }
    if (refilled_at_.size() >= kMostCallers && !refilled_at_.contains(caller)) return false;
    absl::Duration& refilled_at = refilled_at_[caller];
    const absl::Duration later = std::max(refilled_at, now) + interval_;
    if (later > now + kBurst) return false;
    refilled_at = later;
    return true;
  }

 private:
  const absl::Duration interval_;
  absl::Mutex mutex_;
  // When each caller's allowance will be full again. Each admitted call adds `interval_`.
  std::map<std::string, absl::Duration> refilled_at_ ABSL_GUARDED_BY(mutex_);
  absl::Duration next_sweep_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_RATE_LIMIT_H_
