#include "core/search/history.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/search/hyperparameters.h"
#include "core/search/scores.h"

namespace hone {
namespace {

constexpr size_t kMaxStudies = 8;
// How many of each study's trials fit the hyperparameters, and how many are tried again.
constexpr size_t kPastFitTrials = 100;
constexpr size_t kRetriedTrials = 4;
// Room above a study's best score, as a share of its range, for forecasts that exceed it.
constexpr double kHeadroom = 0.2;
// A study of this many trials gets half the confidence of a large one.
constexpr double kFewTrials = 5;
// The studies share these amounts between them.
constexpr Feature kForecasts = {.weight = 1, .slope = 3, .slope_variance = 3};
// After this many results of the search's own, the expected slope has fallen to a third.
constexpr double kFadeResults = 30;

// Returns the strategy's trials in `study`. If none has its name, the strategy may have been
// renamed, so the trials with exactly its parameters are used.
std::vector<const PastTrial*> TrialsOf(const Space& space, const PastStudy& study) {
  std::vector<const PastTrial*> named;
  std::vector<const PastTrial*> alike;
  for (const PastTrial& trial : study) {
    const auto has = [&](const Parameter& p) { return trial.params.contains(p.name); };
    if (trial.strategy == space.name()) {
      named.push_back(&trial);
    } else if (trial.params.size() == space.parameters().size() &&
               std::ranges::all_of(space.parameters(), has)) {
      alike.push_back(&trial);
    }
  }
  return named.empty() ? alike : named;
}

// Returns the choice with the values in `past` and random values for the rest, if it is valid.
std::optional<SpaceChoice> Translate(const Space& space, const Params& past, Rng& rng) {
  Params params = space.ToParams(space.Sample(rng));
  for (const Parameter& parameter : space.parameters()) {
    const auto found = past.find(parameter.name);
    if (found != past.end() && parameter.values.size() > 1) params[parameter.name] = found->second;
  }
  return space.Find(params);
}

// Fits to evenly spaced trials, since the fastest alone would hide what makes a choice slow.
Hyperparameters FitToSample(const Hyperparameters& prior, const std::vector<Point>& points,
                            const std::vector<double>& scores) {
  std::vector<Point> sampled_points;
  std::vector<double> sampled_scores;
  const size_t count = std::min(points.size(), kPastFitTrials);
  for (size_t k = 0; k < count; ++k) {
    const size_t i = k * points.size() / count;
    sampled_points.push_back(points[i]);
    sampled_scores.push_back(scores[i]);
  }
  return FitHyperparameters(prior, sampled_points, sampled_scores);
}

}  // namespace

History::History(const Space& space, const Encoder& encoder, const std::vector<PastStudy>& studies,
                 Rng& rng) {
  for (const PastStudy& study : studies) {
    if (forecasts_.size() < kMaxStudies) AddStudy(space, encoder, study, rng);
  }
}

void History::AddStudy(const Space& space, const Encoder& encoder, const PastStudy& study,
                       Rng& rng) {
  const std::vector<const PastTrial*> trials = TrialsOf(space, study);
  std::vector<double> speeds(trials.size());
  std::ranges::transform(trials, speeds.begin(), [](auto* t) { return Speed(t->seconds); });
  const std::vector<size_t> kept = Representatives(speeds, kModelledPastTrials);
  if (kept.empty() || speeds[kept.front()] == 0) return;

  std::vector<Point> points;
  std::vector<double> kept_speeds;
  for (const size_t i : kept) {
    if (points.size() < kRetriedTrials && speeds[i] > 0) {
      if (auto choice = Translate(space, trials[i]->params, rng))
        fastest_choices_.push_back(*choice);
    }
    points.push_back(encoder.Encode(trials[i]->params));
    kept_speeds.push_back(speeds[i]);
  }
  const std::vector<double> scores = SpeedScores(std::move(kept_speeds));
  const double range = scores.front() - scores.back();
  if (range == 0) return;

  auto model = std::make_unique<GaussianProcess>(FitToSample(encoder.prior(), points, scores));
  for (const Point& point : points) model->AddTrial(point);
  model->SetScores({scores.begin(), scores.end()});
  const auto count = static_cast<double>(points.size());
  forecasts_.push_back({.model = std::move(model),
                        .low = scores.back(),
                        .high = scores.front() + kHeadroom * range,
                        .confidence = count / (count + kFewTrials)});
}

std::vector<Feature> History::Features(int results) const {
  const double prior_weight = PriorWeight(results, kFadeResults);
  std::vector<Feature> features;
  for (const Forecast& forecast : forecasts_) {
    const double share = forecast.confidence / static_cast<double>(forecasts_.size());
    features.push_back({.weight = share * kForecasts.weight,
                        .slope = share * prior_weight * kForecasts.slope,
                        .slope_variance = share * kForecasts.slope_variance});
  }
  return features;
}

void History::Extend(std::vector<Point>& points) const {
  for (const Forecast& forecast : forecasts_) {
    const std::vector<double> scores = forecast.model->Predict(points);
    for (size_t i = 0; i < points.size(); ++i) {
      const double scaled = (scores[i] - forecast.low) / (forecast.high - forecast.low);
      // The root undoes the squaring of speeds.
      points[i].push_back(static_cast<float>(std::sqrt(std::clamp(scaled, 0.0, 1.0))));
    }
  }
}

double PastRelativeSpeed(const Space& strategy, const std::vector<PastStudy>& studies) {
  double sum = 0;
  int count = 0;
  for (const PastStudy& study : studies) {
    double best = 0;
    std::optional<double> own;
    for (const PastTrial& trial : study) {
      const double speed = Speed(trial.seconds);
      best = std::max(best, speed);
      if (trial.strategy == strategy.name()) own = std::max(own.value_or(0), speed);
    }
    if (!own || best == 0) continue;
    sum += *own / best;
    ++count;
  }
  return count == 0 ? 1 : sum / count;
}

}  // namespace hone
