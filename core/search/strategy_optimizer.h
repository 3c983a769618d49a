#ifndef HONE_CORE_SEARCH_STRATEGY_OPTIMIZER_H_
#define HONE_CORE_SEARCH_STRATEGY_OPTIMIZER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/search/encoder.h"
#include "core/search/gaussian_process.h"
#include "core/search/history.h"
#include "core/search/hyperparameters.h"
#include "core/search/neighborhood.h"
#include "core/search/searcher.h"
#include "core/search/shortlist.h"
#include "core/search/trial_log.h"
#include "core/space/space.h"

namespace hone {

// Bayesian optimization within one strategy. Its model holds a bounded number of trials and of
// untried choices, so a suggestion's cost is bounded too. Not thread-safe.
class StrategyOptimizer {
 public:
  // This is costly: it reads every value of `space`, which must not be empty, and models `studies`.
  StrategyOptimizer(const Space& space, const std::vector<PastStudy>& studies, uint64_t seed);

  // Returns the most promising choice outside `log`, which must be the same log at each call. It
  // may return nothing although the space is not exhausted.
  std::optional<SpaceChoice> Suggest(const TrialLog& log);

 private:
  // Brings the model up to date with `log`.
  void Update(const TrialLog& log);
  void Rebuild(const TrialLog& log);
  void Refit(const TrialLog& log);
  void AddTrials(const TrialLog& log, const std::vector<size_t>& numbers);
  void RefillShortlist(const TrialLog& log);
  // Shortlists those of `choices` that are new, while there is room.
  void AddToShortlist(const TrialLog& log, std::vector<SpaceChoice> choices);
  std::vector<Point> Encode(const std::vector<SpaceChoice>& choices) const;

  Space space_;
  Rng rng_;
  Encoder encoder_;
  Neighborhood neighborhood_;
  History history_;

  Hyperparameters hyperparameters_;
  std::unique_ptr<GaussianProcess> model_;
  Shortlist shortlist_;
  std::vector<size_t> modelled_;  // The numbers in the log of the trials that the model holds.
  size_t trials_read_ = 0;
  int results_at_next_fit_ = 0;
  // This is negative after a costly climb, and each suggestion adds to it.
  int climb_allowance_ = 0;
  double best_speed_ = 0;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_STRATEGY_OPTIMIZER_H_
