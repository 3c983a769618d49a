#include "daemon/access/rate_limit.h"

#include <algorithm>

namespace hone {

bool RateLimit::Admit(const std::string& caller, absl::Duration now) {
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

}  // namespace hone
