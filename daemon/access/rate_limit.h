#ifndef HONE_DAEMON_ACCESS_RATE_LIMIT_H_
#define HONE_DAEMON_ACCESS_RATE_LIMIT_H_

#include <map>
#include <mutex>
#include <string>

#include "absl/time/time.h"

namespace hone {

// Holds each of many callers to a rate, with a burst of one second's worth. Safe from any thread.
class RateLimit {
 public:
  // While this many have been heard within the last second, new ones are refused.
  static constexpr size_t kMostCallers = 16384;

  explicit RateLimit(double per_second) : interval_(absl::Seconds(1) / per_second) {}

  // `now` is on a clock that never goes back.
  bool Admit(const std::string& caller, absl::Duration now);

 private:
  const absl::Duration interval_;
  std::mutex mutex_;
  // When each caller will have paid off what it has been granted.
  std::map<std::string, absl::Duration> refilled_at_;
  absl::Duration next_sweep_;
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_RATE_LIMIT_H_
