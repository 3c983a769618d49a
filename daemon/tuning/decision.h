#ifndef HONE_DAEMON_TUNING_DECISION_H_
#define HONE_DAEMON_TUNING_DECISION_H_

#include <vector>

#include "daemon/tuning/trial_recorder.h"

namespace hone {

struct Finalist {
  Trial* trial = nullptr;
  std::vector<double> scores;  // One for each round of the final that it ran.
  std::vector<bool> shared;    // Whether the device was shared in each of those rounds.
  // Whether the finalist was so far behind that it left after the first rounds.
  bool left_early = false;

  // Requires at least one usable score.
  double median_score() const;
};

// How many times better `a` is than `b`, if only those two were timed.
v1::Speedup SpeedupBetween(const Finalist& a, const Finalist& b);

// Picks the winner of a final, and gives the evidence from its rounds.
//
// If `tie_winner` is a finalist and did not leave early, it wins unless another is significantly
// better. If it is also the incumbent, only the rounds on an unshared device count against it. The
// three trials may be null, but `finalists` may not be empty.
v1::Promotion DecideWinner(const std::vector<Finalist>& finalists, const Trial* tie_winner,
                           const Trial* incumbent, const Trial* default_trial);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_DECISION_H_
