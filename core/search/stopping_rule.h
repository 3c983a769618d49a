#ifndef HONE_CORE_SEARCH_STOPPING_RULE_H_
#define HONE_CORE_SEARCH_STOPPING_RULE_H_

#include <vector>

namespace hone {

// Decides when one strategy's search has stalled: when it has gone too many trials without a gain.
// A gain is 1%, or a quarter of the way to the leading strategy if that is more. Small gains add
// up, but noise alone soon stops producing them.
class StoppingRule {
 public:
  // `dimensions` is the number of parameters that have more than one value.
  StoppingRule(int dimensions, double candidate_count);

  // Records a result's speed. `best_speed` is that of all strategies before it. A result that the
  // search has not `proposed` can be a gain, but does not count as a trial, since it is no evidence
  // that the search has stalled.
  void Add(double speed, double best_speed, bool proposed);
  // Notes that the last result's run cost more than a build.
  void NoteLongRun() { ++long_runs_since_gain_; }

  // `relative_speed`, from 0 to 1, is the strategy's best speed divided by the best of all
  // strategies. A strategy that is behind stalls after fewer trials. `pending_count` more have been
  // proposed, and have no result yet.
  bool Stalled(double relative_speed, int pending_count = 0) const;

  int trials_without_gain() const { return trials_ - trials_at_gain_; }

 private:
  double patience_;
  double patience_on_a_plateau_;
  std::vector<double> top_speeds_;  // Those that are close to the best.
  int trials_ = 0;
  int trials_at_gain_ = 0;
  int long_runs_since_gain_ = 0;  // With that of the gain itself.
  double speed_at_gain_ = 0;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_STOPPING_RULE_H_
