#ifndef HONE_CORE_SEARCH_MODEL_SEARCHER_H_
#define HONE_CORE_SEARCH_MODEL_SEARCHER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/search/searcher.h"
#include "core/search/stopping_rule.h"
#include "core/search/strategy_optimizer.h"
#include "core/search/trial_log.h"
#include "core/search/untried_choices.h"
#include "core/space/space.h"

namespace hone {

// The default search. Each strategy has its own model, and the faster strategies get more of the
// trials. See docs/design/search.md.
class ModelSearcher final : public Searcher {
 public:
  ModelSearcher(const std::vector<Space>& spaces, uint64_t seed, std::vector<PastStudy> history);

  std::optional<Candidate> Propose() override;
  void Reserve(const Candidate& candidate) override;
  void Delegate(const Candidate& candidate) override { NotePending(candidate, /*proposed=*/true); }
  void Observe(const Candidate& candidate, std::optional<double> seconds) override;
  void NoteLongRun(const Candidate& candidate, double seconds) override;
  bool Converged() const override;

 private:
  struct StrategyState {
    Space space;
    UntriedChoices untried;  // Supplies the random trials, and any that the optimizer cannot.
    StoppingRule stopping_rule;
    TrialLog log;
    std::unique_ptr<StrategyOptimizer> optimizer;  // Made on the strategy's first turn.
    std::optional<double> past_relative_speed;
    double credit = 0;            // The strategy with the most credit has the next turn.
    double long_run_seconds = 0;  // In all.
    bool exhausted = false;
  };

  void NotePending(const Candidate& candidate, bool proposed);
  // Returns the strategy whose turn is next, or null once all are exhausted.
  StrategyState* NextTurn();
  std::optional<SpaceChoice> Choose(StrategyState& strategy);
  double TurnWeight(const StrategyState& strategy, const StrategyState& leader) const;
  // Returns roughly how many seconds one of the strategy's trials takes.
  static double TrialCost(const StrategyState& strategy);
  // Returns the strategy's best speed divided by the best speed of all strategies.
  double RelativeSpeed(const StrategyState& strategy) const;

  std::vector<StrategyState> strategies_;
  std::vector<PastStudy> history_;
  Rng rng_;
  int results_ = 0;
  double best_speed_ = 0;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_MODEL_SEARCHER_H_
