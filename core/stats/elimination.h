#ifndef HONE_CORE_STATS_ELIMINATION_H_
#define HONE_CORE_STATS_ELIMINATION_H_

#include <cstddef>
#include <vector>

namespace hone::stats {

// Narrows many contenders to a few by rounds in which each is timed once.
//
// A contender drops out when it trails the leader by more than the noise explains. What noise
// leaves undecided, the budget settles: it is split into equal stages, and each stage ends by
// halving the field. Pure.
class Elimination {
 public:
  // Contenders are numbered from 0, the likeliest winner first. At most `places` finish.
  Elimination(int contenders, int places);

  // Those to time in the next round, the fastest so far first.
  const std::vector<int>& running() const { return running_; }
  bool finished() const { return finished_; }

  // A score that is not positive counts as a very poor one.
  void Record(int contender, double score);
  void Withdraw(int contender);
  // `spent` is the fraction of the budget that is gone.
  void EndRound(double spent);

  // Everyone who has not withdrawn: those still running, then the others, the last to drop first.
  std::vector<int> Ranking() const;

 private:
  double MeanLogScore(int contender) const;
  double Margin() const;
  void KeepFirst(size_t count);

  const int entrants_;
  const int places_;
  std::vector<std::vector<double>> log_scores_;
  std::vector<int> running_;
  std::vector<int> dropped_;
  int rounds_ = 0;
  bool finished_;
};

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_ELIMINATION_H_
