#ifndef HONE_DAEMON_SCHEDULER_ALLOWANCE_H_
#define HONE_DAEMON_SCHEDULER_ALLOWANCE_H_

#include <algorithm>
#include <utility>

#include "absl/time/time.h"

namespace hone {

// Holds background work to a share of a card's time. Unused time is saved up for two minutes, so
// that the first checks and trials after a quiet spell run at once. Not thread-safe.
class Allowance {
 public:
  static constexpr absl::Duration kSavingTime = absl::Minutes(2);
  // Once the allowance has run out, work waits until this much is saved again. Samples taken one by
  // one, on a device that goes to sleep in between, would be noisy.
  static constexpr absl::Duration kLeastBurst = absl::Milliseconds(50);
  // The same while the savings are held back, for an application that keeps the device awake.
  static constexpr absl::Duration kShortBurst = absl::Milliseconds(10);

  static constexpr absl::Duration kMostGranted = absl::Seconds(30);

  // `share` is more than 0, and 1 sets no limit. `now` is on any steady clock.
  Allowance(double share, absl::Time now) : share_(share), credit_(share * kSavingTime), at_(now) {}

  // Allows `time` more than the share, as far as that does not save up more than kMostGranted.
  void Grant(absl::Duration time) {
    credit_ = Raised(credit_, time, kMostGranted);
    recent_credit_ = Raised(recent_credit_, time, kMostGranted);
  }

  // Gives up what is left of the grants.
  void DropGrants() {
    credit_ = std::min(credit_, share_ * kSavingTime);
    recent_credit_ = std::min(recent_credit_, kShortBurst);
  }

  // While the savings are held back, only grants and the share of each moment may be spent. Returns
  // whether that has changed.
  bool HoldBackSavings(bool holds_back) {
    return std::exchange(holds_back_, holds_back) != holds_back;
  }

  // Records that the card was used for `time`, and returns the moment at which work may go on.
  absl::Time Spend(absl::Duration time, absl::Time now) {
    const absl::Duration earned = share_ * (now - std::exchange(at_, now));
    credit_ = Raised(credit_, earned, share_ * kSavingTime) - time;
    recent_credit_ = Raised(recent_credit_, earned, kShortBurst) - time;
    if (!holds_back_) recent_credit_ = std::max(recent_credit_, absl::ZeroDuration());
    const absl::Duration left = std::min(credit_, recent_credit_);
    if (share_ >= 1 || left >= absl::ZeroDuration()) return now;
    return now + ((holds_back_ ? kShortBurst : kLeastBurst) - left) / share_;
  }

 private:
  static absl::Duration Raised(absl::Duration credit, absl::Duration by, absl::Duration limit) {
    return std::max(credit, std::min(credit + by, limit));
  }

  double share_;
  absl::Duration credit_;
  absl::Duration recent_credit_ = kShortBurst;  // What the credit would be without savings.
  bool holds_back_ = false;
  absl::Time at_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_ALLOWANCE_H_
