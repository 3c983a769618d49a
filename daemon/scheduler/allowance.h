#ifndef HONE_DAEMON_SCHEDULER_ALLOWANCE_H_
#define HONE_DAEMON_SCHEDULER_ALLOWANCE_H_

#include <algorithm>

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

  static constexpr absl::Duration kMostGranted = absl::Seconds(30);

  // `share` is more than 0, and 1 sets no limit. `now` is on any steady clock.
  Allowance(double share, absl::Time now) : share_(share), credit_(share * kSavingTime), at_(now) {}

  // Allows `time` more than the share, as far as that does not save up more than kMostGranted.
  void Grant(absl::Duration time) {
    credit_ = std::max(credit_, std::min(credit_ + time, kMostGranted));
  }

  // Records that the card was used for `time`, and returns the moment at which work may go on.
  absl::Time Spend(absl::Duration time, absl::Time now) {
    credit_ =
        std::max(credit_, std::min(credit_ + share_ * (now - at_), share_ * kSavingTime)) - time;
    at_ = now;
    if (share_ >= 1 || credit_ >= absl::ZeroDuration()) return now;
    return now + (kLeastBurst - credit_) / share_;
  }

 private:
  double share_;
  absl::Duration credit_;
  absl::Time at_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_ALLOWANCE_H_
