#ifndef HONE_DAEMON_TUNING_VERDICT_H_
#define HONE_DAEMON_TUNING_VERDICT_H_

#include <vector>

#include "daemon/tuning/trial_recorder.h"

namespace hone {

struct Finalist {
  Trial* trial = nullptr;
  std::vector<double> scores;  // A score for each of the final's rounds that it ran.
  std::vector<bool> shared;    // Whether each was taken on a shared device.
  // Whether it was so far behind that it left after the first rounds.
  bool outpaced = false;

  // Of its usable times, which it must have.
  double median_score() const;
};

// How many times as fast `a` is as `b`, from the rounds that the two had to themselves.
v1::Speedup SpeedupBetween(const Finalist& a, const Finalist& b);

// Names the winner of a final, with the evidence that its rounds give. If `holder` is a finalist
// and not outpaced, it wins unless another is significantly faster: if it is the incumbent, in the
// rounds for which the device was not shared. The three trials may be null; `finalists` may not be
// empty.
v1::Promotion Decide(const std::vector<Finalist>& finalists, const Trial* holder,
                     const Trial* incumbent, const Trial* default_trial);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_VERDICT_H_
