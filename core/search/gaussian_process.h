#ifndef HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_
#define HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/search/hyperparameters.h"

namespace hone {

// Predicts the scores of untried points, the queries, from those of tried ones.
//
// Adding a trial or a query updates the factorization in place. Scores are set separately, because
// they arrive late and each new result shifts all of them. Not thread-safe.
class GaussianProcess {
 public:
  // The model's memory is proportional to the number of trials times the number of queries.
  explicit GaussianProcess(Hyperparameters hyperparameters);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  void AddTrial(const Point& point);
  void AddQueries(const std::vector<Point>& points);

  // Sets a score for each trial, in the order added. A trial without a score is pending, and is
  // assumed to score as predicted: it changes no prediction, but lowers the variance near it.
  void SetScores(const std::vector<std::optional<double>>& scores);

  // The methods below require SetScores() since the last AddTrial(), but not since AddQueries().

  // Returns how far a query is expected to exceed the best score, counting a shortfall as 0.
  double ExpectedImprovement(int query) const;
  // Returns an upper bound on ExpectedImprovement(), at a much lower cost.
  double ImprovementBound(int query) const;
  // Predicts the scores of any points, more cheaply than adding them as queries. Features that the
  // hyperparameters lack are ignored.
  std::vector<double> Predict(const std::vector<Point>& points) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_GAUSSIAN_PROCESS_H_
