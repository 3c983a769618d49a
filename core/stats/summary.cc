#include "core/stats/summary.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hone::stats {
namespace {

constexpr int kMostBins = 12;

// Interpolates between the two nearest of the sorted values.
double Quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

// The largest k for which the k-th smallest of n samples is above the median at most 2.5% of the
// time, by the binomial distribution; 0 if there is none.
int MedianIntervalRank(int n) {
  double log_term = -n * std::numbers::ln2;
  double tail = std::exp(log_term);
  int rank = 0;
  while (tail <= 0.025) {
    ++rank;
    log_term += std::log(static_cast<double>(n - rank + 1) / rank);
    tail += std::exp(log_term);
  }
  return rank;
}

}  // namespace

Summary Summarize(std::vector<double> values) {
  std::ranges::sort(values);
  const int n = static_cast<int>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  Summary summary{.mean = mean,
                  .min = values.front(),
                  .max = values.back(),
                  .median = Quantile(values, 0.5),
                  .p5 = Quantile(values, 0.05),
                  .p95 = Quantile(values, 0.95),
                  .p99 = Quantile(values, 0.99)};
  if (n > 1) {
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    summary.deviation = std::sqrt(squares / (n - 1));
  }
  if (const int rank = MedianIntervalRank(n); rank > 0) {
    summary.median_interval = {values[rank - 1], values[n - rank]};
  }
  return summary;
}

Histogram MakeHistogram(std::vector<double> values) {
  std::ranges::sort(values);
  // Tukey's far fence keeps one stall from squeezing all the rest into the first bin.
  const double upper_quartile = Quantile(values, 0.75);
  const double fence = upper_quartile + 3 * (upper_quartile - Quantile(values, 0.25));
  const double range = std::min(values.back(), fence) - values.front();
  const int bins = range > 0 ? std::min<int>(kMostBins, static_cast<int>(values.size())) : 1;
  const double width = std::max(1.0, std::ceil(range / bins));
  Histogram histogram{values.front(), width, std::vector<int>(bins)};
  for (const double value : values) {
    ++histogram.counts[static_cast<size_t>(std::min((value - values.front()) / width, bins - 1.0))];
  }
  return histogram;
}

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

double NoiseFromDifferences(std::vector<double> differences) {
  constexpr double kMedianMagnitudeOfNormal = 0.6745;
  for (double& difference : differences) difference = std::abs(difference);
  return Median(std::move(differences)) / kMedianMagnitudeOfNormal / std::numbers::sqrt2;
}

}  // namespace hone::stats
