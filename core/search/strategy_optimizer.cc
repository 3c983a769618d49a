#include "core/search/strategy_optimizer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/search/hyperparameters.h"
#include "core/search/scores.h"

namespace hone {
namespace {

// A new model starts with up to kFinishedTrials and kLatestTrials, and is replaced at kMaxTrials.
constexpr size_t kFinishedTrials = 192;
constexpr size_t kLatestTrials = 64;
constexpr size_t kMaxTrials = kFinishedTrials + kLatestTrials + 64;
// The hyperparameters are fitted to kFitTrials results, again each time these grow by kRefitGrowth.
constexpr size_t kFitTrials = 160;
constexpr double kRefitGrowth = 1.25;
constexpr int kMinRefitInterval = 2;

// A new shortlist holds the best of the old one, random samples, and the leaders' neighbours.
constexpr int kKeptChoices = 768;
constexpr int kSampledChoices = 512;
// Forecasts already tell choices apart in the opening trials, so a wider sample pays then.
constexpr size_t kOpeningTrials = 2;
constexpr int kOpeningSamples = 3000;
constexpr size_t kLeaders = 3;
constexpr int kMaxChoices = 4096;
// The model is replaced when less room than this is left on the shortlist.
constexpr int kSpareChoices = 256;
// How many choices a suggestion may add, on average, as it climbs from neighbour to neighbour.
constexpr int kClimbAllowance = 32;

// Returns the score of each trial with one of these `numbers`, or nothing while it is pending.
std::vector<std::optional<double>> TrialScores(const TrialLog& log,
                                               const std::vector<size_t>& numbers) {
  std::vector<double> speeds;
  for (const size_t number : numbers) {
    if (const std::optional<double>& speed = log[number].speed) speeds.push_back(*speed);
  }
  const std::vector<double> finished = Scores(speeds);
  std::vector<std::optional<double>> scores(numbers.size());
  auto next = finished.begin();
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (log[numbers[i]].speed) scores[i] = *next++;
  }
  return scores;
}

}  // namespace

StrategyOptimizer::StrategyOptimizer(const Space& space, const std::vector<PastStudy>& studies,
                                     uint64_t seed)
    : space_(space),
      rng_(seed),
      encoder_(space),
      neighborhood_(space),
      history_(space, encoder_, studies, rng_) {}

std::optional<SpaceChoice> StrategyOptimizer::Suggest(const TrialLog& log) {
  Update(log);
  climb_allowance_ = std::min(climb_allowance_ + kClimbAllowance, kSpareChoices);
  Shortlist::ListedChoice* best = shortlist_.Best(*model_);
  if (best == nullptr && static_cast<double>(log.size()) < space_.size()) {
    RefillShortlist(log);
    best = shortlist_.Best(*model_);
  }
  while (climb_allowance_ > 0 && best != nullptr && !best->expanded) {
    best->expanded = true;
    const int size_before = shortlist_.size();
    AddToShortlist(log, neighborhood_.Around(best->choice, rng_));
    climb_allowance_ -= shortlist_.size() - size_before;
    best = shortlist_.Best(*model_);
  }
  if (best == nullptr) return std::nullopt;
  return best->choice;
}

void StrategyOptimizer::Update(const TrialLog& log) {
  std::vector<size_t> new_trials(log.size() - trials_read_);
  std::iota(new_trials.begin(), new_trials.end(), std::exchange(trials_read_, log.size()));
  for (const size_t number : new_trials) shortlist_.Close(log[number].choice);

  if (log.results() >= results_at_next_fit_ || modelled_.size() + new_trials.size() > kMaxTrials ||
      shortlist_.size() + kSpareChoices > kMaxChoices) {
    Rebuild(log);
  } else {
    AddTrials(log, new_trials);
  }
  if (std::exchange(best_speed_, log.best_speed()) < log.best_speed()) {
    AddToShortlist(log, neighborhood_.Around(log.best_choice(), rng_));
  }
}

void StrategyOptimizer::Rebuild(const TrialLog& log) {
  std::vector<Point> kept;
  if (model_) kept = shortlist_.Prune(*model_, kKeptChoices);
  if (log.results() >= results_at_next_fit_) Refit(log);
  model_ = std::make_unique<GaussianProcess>(hyperparameters_);
  modelled_.clear();
  AddTrials(log, log.Select(kFinishedTrials, kLatestTrials));
  model_->AddQueries(kept);
  RefillShortlist(log);
}

void StrategyOptimizer::Refit(const TrialLog& log) {
  Hyperparameters prior = encoder_.PriorAfter(log.results());
  for (const Feature& feature : history_.Features(log.results())) prior.features.push_back(feature);
  std::vector<SpaceChoice> choices;
  std::vector<double> speeds;
  for (const size_t number : log.Select(kFitTrials, 0)) {
    choices.push_back(log[number].choice);
    speeds.push_back(log[number].speed.value_or(0));
  }
  hyperparameters_ = FitHyperparameters(prior, Encode(choices), Scores(speeds));
  results_at_next_fit_ =
      std::max(log.results() + kMinRefitInterval, static_cast<int>(log.results() * kRefitGrowth));
}

void StrategyOptimizer::AddTrials(const TrialLog& log, const std::vector<size_t>& numbers) {
  std::vector<SpaceChoice> choices;
  for (const size_t number : numbers) {
    choices.push_back(log[number].choice);
    modelled_.push_back(number);
  }
  for (const Point& point : Encode(choices)) model_->AddTrial(point);
  model_->SetScores(TrialScores(log, modelled_));
}

void StrategyOptimizer::RefillShortlist(const TrialLog& log) {
  AddToShortlist(log, history_.fastest_choices());
  for (size_t i = 0; i < std::min(kLeaders, modelled_.size()); ++i) {
    AddToShortlist(log, neighborhood_.Around(log[modelled_[i]].choice, rng_));
  }
  const bool all_fit = space_.listed() && space_.size() <= kKeptChoices + kSampledChoices;
  const size_t samples =
      log.size() < kOpeningTrials && !history_.empty() ? kOpeningSamples : kSampledChoices;
  std::vector<SpaceChoice> choices(all_fit ? static_cast<size_t>(space_.size()) : samples);
  for (size_t i = 0; i < choices.size(); ++i) {
    choices[i] = all_fit ? space_.At(i) : space_.Sample(rng_);
  }
  std::ranges::shuffle(choices, rng_);  // The seed breaks ties.
  AddToShortlist(log, std::move(choices));
}

void StrategyOptimizer::AddToShortlist(const TrialLog& log, std::vector<SpaceChoice> choices) {
  absl::flat_hash_set<SpaceChoice> offered;
  std::vector<SpaceChoice> fresh;
  for (SpaceChoice& choice : choices) {
    if (shortlist_.size() + std::ssize(fresh) == kMaxChoices) break;
    if (log.contains(choice) || shortlist_.contains(choice)) continue;
    if (offered.insert(choice).second) fresh.push_back(std::move(choice));
  }
  if (fresh.empty()) return;
  std::vector<Point> points = Encode(fresh);
  model_->AddQueries(points);
  for (size_t i = 0; i < fresh.size(); ++i) {
    shortlist_.Add(std::move(fresh[i]), std::move(points[i]));
  }
}

std::vector<Point> StrategyOptimizer::Encode(const std::vector<SpaceChoice>& choices) const {
  std::vector<Point> points;
  points.reserve(choices.size());
  for (const SpaceChoice& choice : choices) points.push_back(encoder_.Encode(choice));
  history_.Extend(points);
  return points;
}

}  // namespace hone
