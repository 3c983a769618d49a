#include "core/search/stopping_rule.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

constexpr double kGain = 1.01;
constexpr double kPartOfTheGap = 0.25;
// Patience is the number of trials without a gain after which a search has stalled.
constexpr double kPatiencePerDimension = 20;
constexpr double kLeaderMinPatience = 60;
// Where kPlateauCount results are within kPlateauRatio of the best, a far better one is unlikely,
// and the patience is at most this part of the space.
constexpr double kMostPartOfTheSpace = 1.0 / 6;
constexpr size_t kPlateauCount = 10;
constexpr double kPlateauRatio = 1.03;
// A search that is 4% behind has half the patience, and one that is 8% behind a quarter.
constexpr double kLagExponent = 16;
// However, it keeps kMinPatience, since a few candidates may be far faster than the rest. Only one
// that is slower than kHopelessSpeed has less, in proportion, down to kShortLook.
constexpr double kMinPatience = 40;
constexpr double kHopelessSpeed = 0.1;
constexpr double kShortLook = 8;
// In such a strategy, each long run counts as this many more trials. One is never enough, since the
// other candidates of a strategy with one that hangs may be the best.
constexpr double kExtraTrialsPerLongRun = 3;
// Pending trials count towards the patience, up to this part of it.
constexpr double kMostPendingPart = 0.25;

}  // namespace

StoppingRule::StoppingRule(int dimensions, double candidate_count)
    : patience_(std::max(kLeaderMinPatience, kPatiencePerDimension * dimensions)),
      patience_on_a_plateau_(
          std::clamp(kMostPartOfTheSpace * candidate_count, kLeaderMinPatience, patience_)) {}

void StoppingRule::Add(double speed, double best_speed, bool proposed) {
  if (proposed) ++trials_;
  top_speeds_.push_back(speed);
  const double lowest = std::ranges::max(top_speeds_) / kPlateauRatio;
  std::erase_if(top_speeds_, [&](double other) { return other <= lowest; });
  // The fastest are enough to count, and keep a long search from slowing down.
  if (top_speeds_.size() > kPlateauCount) top_speeds_.erase(std::ranges::min_element(top_speeds_));
  const double gap = speed_at_gain_ > 0 ? best_speed / speed_at_gain_ : 1;
  if (speed > speed_at_gain_ * std::max(kGain, std::pow(gap, kPartOfTheGap))) {
    speed_at_gain_ = speed;
    trials_at_gain_ = trials_;
    long_runs_since_gain_ = 0;
  }
}

bool StoppingRule::Stalled(double relative_speed, int pending_count) const {
  // A gain that took long to find suggests that the next will too.
  const double patience = std::max<double>(
      top_speeds_.size() == kPlateauCount ? patience_on_a_plateau_ : patience_, trials_at_gain_);
  // Until one of its candidates has run, nothing shows that a strategy is behind.
  const double least =
      kMinPatience * (relative_speed > 0 ? std::min(1.0, relative_speed / kHopelessSpeed) : 1);
  const double needed =
      std::max({kShortLook, least, patience * std::pow(relative_speed, kLagExponent)});
  const double extra =
      relative_speed < kHopelessSpeed ? kExtraTrialsPerLongRun * long_runs_since_gain_ : 0;
  const double pending = std::min<double>(pending_count, kMostPendingPart * needed);
  return trials_without_gain() + extra + pending >= needed;
}

}  // namespace hone
