#ifndef HONE_CORE_SEARCH_STOPPING_RULE_H_
#define HONE_CORE_SEARCH_STOPPING_RULE_H_

namespace hone {

// Decides when one strategy's search has stalled: when it has gone too many trials without a gain
// of 1%. Small gains add up, but noise alone soon stops producing them.
class StoppingRule {
 public:
  // `dimensions` is the number of parameters that have more than one value.
  explicit StoppingRule(int dimensions) : dimensions_(dimensions) {}

  // Takes a result's speed. Only what the search `proposed` shows that it has stalled, so other
  // results can be gains but do not count as trials.
  void Add(double speed, bool proposed);

  // `relative_speed`, from 0 to 1, is the strategy's best speed over that of all strategies. One
  // that is far behind gets less patience.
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
