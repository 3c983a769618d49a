#include "core/search/model_searcher.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/search/encoder.h"
#include "core/search/history.h"
#include "core/search/scores.h"

namespace hone {
namespace {

// A strategy's own results affect its turn weight only after this many.
constexpr int kGraceResults = 6;
// The weight is its relative speed to a power, which grows by 1 with each this many results.
constexpr double kResultsPerExponent = 12;
// No strategy starves: its weight is at least this, where the leader's is 1.
constexpr double kMinTurnWeight = 0.1;
// A stalled strategy's weight is multiplied by this, so that the others get its turns.
constexpr double kStalledFactor = 0.1;
// Roughly what a trial takes if its run is short.
constexpr double kBuildSeconds = 0.25;
// A model that has brought no gain for this many trials may be missing some region, so from then on
// one trial in each kRandomPeriod is random.
constexpr int kTrialsBeforeRandomChecks = 30;
constexpr int kRandomPeriod = 8;
// With fewer results than this, only a strategy with long runs is left unfinished.
constexpr int kMinResultsToConverge = 60;

}  // namespace

ModelSearcher::ModelSearcher(const std::vector<Space>& spaces, uint64_t seed,
                             std::vector<PastStudy> history)
    : history_(std::move(history)), rng_(seed) {
  for (const Space& space : spaces) {
    strategies_.push_back({.space = space,
                           .untried = UntriedChoices(space),
                           .stopping_rule = StoppingRule(CountDimensions(space), space.size()),
                           .exhausted = space.empty()});
  }
}

std::optional<Candidate> ModelSearcher::Propose() {
  while (StrategyState* strategy = NextTurn()) {
    if (std::optional<SpaceChoice> choice = Choose(*strategy)) {
      strategy->log.Start(*choice, /*proposed=*/true);
      return Candidate{static_cast<int>(strategy - strategies_.data()), *std::move(choice)};
    }
    strategy->exhausted = true;
  }
  return std::nullopt;
}

void ModelSearcher::Reserve(const Candidate& candidate) {
  NotePending(candidate, /*proposed=*/false);
  strategies_[candidate.strategy].credit -= 1;
}

void ModelSearcher::NotePending(const Candidate& candidate, bool proposed) {
  StrategyState& strategy = strategies_[candidate.strategy];
  strategy.untried.Take(candidate.choice);
  strategy.log.Start(candidate.choice, proposed);
}

void ModelSearcher::Observe(const Candidate& candidate, std::optional<double> seconds) {
  StrategyState& strategy = strategies_[candidate.strategy];
  const double speed = Speed(seconds);
  strategy.untried.Take(candidate.choice);
  strategy.stopping_rule.Add(speed, best_speed_,
                             strategy.log.Finish(candidate.choice, speed).proposed);
  best_speed_ = std::max(best_speed_, speed);
  ++results_;
}

void ModelSearcher::NoteLongRun(const Candidate& candidate, double seconds) {
  StrategyState& strategy = strategies_[candidate.strategy];
  strategy.long_run_seconds += seconds;
  strategy.stopping_rule.NoteLongRun();
}

bool ModelSearcher::Converged() const {
  if (best_speed_ == 0) return false;
  return std::ranges::all_of(strategies_, [&](const StrategyState& strategy) {
    const TrialLog& log = strategy.log;
    const bool all_started =
        strategy.exhausted ||
        (strategy.space.listed() && static_cast<double>(log.size()) >= strategy.space.size());
    const int pending_count = static_cast<int>(log.size()) - log.results();
    if (all_started && pending_count == 0) return true;
    return (results_ >= kMinResultsToConverge || strategy.long_run_seconds > 0) &&
           strategy.stopping_rule.Stalled(RelativeSpeed(strategy), pending_count);
  });
}

// This is a weighted round robin, whose shares follow the weights without bursts or randomness.
ModelSearcher::StrategyState* ModelSearcher::NextTurn() {
  const auto leader = std::ranges::max_element(
      strategies_, {}, [](const StrategyState& each) { return each.log.best_speed(); });
  StrategyState* next = nullptr;
  double total = 0;
  for (StrategyState& strategy : strategies_) {
    if (strategy.exhausted) continue;
    if (!strategy.past_relative_speed)
      strategy.past_relative_speed = PastRelativeSpeed(strategy.space, history_);
    total += TurnWeight(strategy, *leader);
  }
  for (StrategyState& strategy : strategies_) {
    if (strategy.exhausted) continue;
    strategy.credit += TurnWeight(strategy, *leader) / total;
    if (next == nullptr || strategy.credit > next->credit) next = &strategy;
  }
  if (next != nullptr) next->credit -= 1;
  return next;
}

std::optional<SpaceChoice> ModelSearcher::Choose(StrategyState& strategy) {
  if (!strategy.optimizer)
    strategy.optimizer = std::make_unique<StrategyOptimizer>(strategy.space, history_, rng_());
  const bool check_model =
      strategy.stopping_rule.trials_without_gain() >= kTrialsBeforeRandomChecks &&
      strategy.log.size() % kRandomPeriod == 0;
  std::optional<SpaceChoice> choice;
  if (!check_model) choice = strategy.optimizer->Suggest(strategy.log);
  if (choice && strategy.untried.Take(*choice)) return choice;
  return strategy.untried.NextAtRandom(rng_);
}

// Being slow counts for little after a few trials, and for much after many. A strategy whose trials
// cost more than the leader's gets as much time for its weight, and so fewer turns.
double ModelSearcher::TurnWeight(const StrategyState& strategy, const StrategyState& leader) const {
  const int evidence = strategy.log.results() - kGraceResults;
  const double relative_speed = RelativeSpeed(strategy);
  const double weight = evidence > 0 ? std::pow(relative_speed, evidence / kResultsPerExponent)
                                     : strategy.past_relative_speed.value_or(1);
  return std::max(weight, kMinTurnWeight) * std::min(1.0, TrialCost(leader) / TrialCost(strategy)) *
         (strategy.stopping_rule.Stalled(relative_speed) ? kStalledFactor : 1);
}

double ModelSearcher::TrialCost(const StrategyState& strategy) {
  return kBuildSeconds + strategy.long_run_seconds / std::max(1, strategy.log.results());
}

double ModelSearcher::RelativeSpeed(const StrategyState& strategy) const {
  return best_speed_ > 0 ? strategy.log.best_speed() / best_speed_ : 1;
}

}  // namespace hone
