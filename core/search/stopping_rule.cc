#include "core/search/stopping_rule.h"

#include <algorithm>

namespace hone {
namespace {

constexpr double kGain = 1.01;
// Patience is the number of trials without a gain after which a search has stalled.
constexpr int kPatiencePerDimension = 20;
constexpr int kLeaderMinPatience = 60;
constexpr double kMinPatience = 40;

}  // namespace

void StoppingRule::Add(double speed, bool proposed) {
  if (proposed) ++trials_;
  if (speed > speed_at_gain_ * kGain) {
    speed_at_gain_ = speed;
    trials_at_gain_ = trials_;
  }
}

bool StoppingRule::Stalled(double relative_speed) const {
  // A gain that took long to find suggests that the next will too.
  const int patience =
      std::max({kLeaderMinPatience, kPatiencePerDimension * dimensions_, trials_at_gain_});
  return trials_without_gain() >=
         std::max(kMinPatience, patience * relative_speed * relative_speed);
}

}  // namespace hone
