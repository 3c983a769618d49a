#ifndef HONE_CORE_STATS_ELIMINATION_H_
#define HONE_CORE_STATS_ELIMINATION_H_

#include <cstddef>
#include <vector>

namespace hone::stats {

// Narrows many contenders down to a few finalists, in rounds that time each contender once.
//
// A contender drops out when it trails the leader by more than noise explains. So that close
// contenders cannot use up more than the budget, the budget is split into equal stages, and each
// stage ends by dropping the slower half. Not thread-safe.
class Elimination {
 public:
  // Contenders are numbered from 0, the likeliest winner first. At most `finalist_count` of them
  // remain at the end.
  Elimination(int contender_count, int finalist_count);

  // The contenders to time in the next round, the best so far first.
  const std::vector<int>& remaining() const { return remaining_; }
  bool finished() const { return finished_; }

  // A score that is not positive counts as a very poor one.
  void Record(int contender, double score);
  void Withdraw(int contender);
  // `spent` is the fraction of the budget that has been used.
  void EndRound(double spent);

  // The remaining contenders, and then the dropped ones, the last to drop first. Contenders that
  // were withdrawn are left out.
  std::vector<int> Ranking() const;

 private:
  double MeanLogScore(int contender) const;
  double Margin() const;
  void KeepFirst(size_t count);

  const int contender_count_;
  const int finalist_count_;
  std::vector<std::vector<double>> log_scores_;
  std::vector<int> remaining_;
  std::vector<int> dropped_;
  int rounds_ = 0;
  bool finished_;
};

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_ELIMINATION_H_
