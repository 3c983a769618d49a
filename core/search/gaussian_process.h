#ifndef HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_
#define HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/search/hyperparameters.h"

namespace hone {

// Predicts the scores of untried points, the queries, from those of tried ones.
//
// Adding a trial or a query updates the factorization in place. Scores come separately, because
// they arrive late and each new result shifts them all. Not thread-safe.
class GaussianProcess {
 public:
  // Its memory is in proportion to the trials times the queries.
  explicit GaussianProcess(Hyperparameters hyperparameters);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  void AddTrial(const Point& point);
  void AddQueries(const std::vector<Point>& points);

  // Takes a score for each trial, in the order added. A trial without one is pending, and is
  // believed to score as predicted: it moves no prediction, but removes the doubt around it.
  void SetScores(const std::vector<std::optional<double>>& scores);

  // The three below require SetScores() since the last AddTrial(), but not since AddQueries().

  // How far a query is expected to exceed the best score, counting a shortfall as 0.
  double ExpectedImprovement(int query) const;
  // An upper bound on ExpectedImprovement() that is much cheaper.
  double ImprovementBound(int query) const;
  // The predicted score of any points, whose features beyond the kernel's are ignored. Cheaper than
  // making them queries.
  std::vector<double> Predict(const std::vector<Point>& points) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_
