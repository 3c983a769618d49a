#ifndef HONE_CORE_SEARCH_STOPPING_RULE_H_
#define HONE_CORE_SEARCH_STOPPING_RULE_H_

namespace hone {

// Decides when one strategy's search has stalled: when it has gone too many trials without a gain
// of 1%. Small gains add up, but noise alone soon stops producing them.
class StoppingRule {
 public:
  // `dimensions` is the number of parameters that have more than one value.
  explicit StoppingRule(int dimensions) : dimensions_(dimensions) {}

  // Records a result's speed. A result that the search has not `proposed` can be a gain, but does
  // not count as a trial, since it is no evidence that the search has stalled.
  void Add(double speed, bool proposed);

  // `relative_speed`, from 0 to 1, is the strategy's best speed divided by the best of all
  // strategies. A strategy that is far behind stalls after fewer trials.
  bool Stalled(double relative_speed) const;

  int trials_without_gain() const { return trials_ - trials_at_gain_; }

 private:
  int dimensions_;
  int trials_ = 0;
  int trials_at_gain_ = 0;
  double speed_at_gain_ = 0;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_STOPPING_RULE_H_
