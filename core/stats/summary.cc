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

absl::Duration FromNanos(double nanos) { return absl::Nanoseconds(std::llround(nanos)); }

Histogram MakeHistogram(const std::vector<double>& sorted) {
  // Tukey's far fence keeps one stall from squeezing all the rest into the first bin.
  const double upper_quartile = Quantile(sorted, 0.75);
  const double fence = upper_quartile + 3 * (upper_quartile - Quantile(sorted, 0.25));
  const double range = std::min(sorted.back(), fence) - sorted.front();
  const int bins = range > 0 ? std::min<int>(kMostBins, static_cast<int>(sorted.size())) : 1;
  const double width = std::max(1.0, std::ceil(range / bins));
  Histogram histogram{FromNanos(sorted.front()), FromNanos(width), std::vector<int>(bins)};
  for (const double nanos : sorted) {
    ++histogram.counts[static_cast<size_t>(std::min((nanos - sorted.front()) / width, bins - 1.0))];
  }
  return histogram;
}

}  // namespace

Summary Summarize(absl::Span<const absl::Duration> times) {
  std::vector<double> nanos;
  nanos.reserve(times.size());
  for (const absl::Duration time : times) nanos.push_back(absl::ToDoubleNanoseconds(time));
  std::ranges::sort(nanos);
  const int n = static_cast<int>(nanos.size());
  const double mean = std::accumulate(nanos.begin(), nanos.end(), 0.0) / n;
  Summary summary{.count = n,
                  .mean = FromNanos(mean),
                  .min = FromNanos(nanos.front()),
                  .max = FromNanos(nanos.back()),
                  .median = FromNanos(Quantile(nanos, 0.5)),
                  .p5 = FromNanos(Quantile(nanos, 0.05)),
                  .p95 = FromNanos(Quantile(nanos, 0.95)),
                  .p99 = FromNanos(Quantile(nanos, 0.99)),
                  .histogram = MakeHistogram(nanos)};
  if (n > 1) {
    double squares = 0;
    for (const double value : nanos) squares += (value - mean) * (value - mean);
    summary.deviation = FromNanos(std::sqrt(squares / (n - 1)));
  }
  if (const int rank = MedianIntervalRank(n); rank > 0) {
    summary.median_interval = {FromNanos(nanos[rank - 1]), FromNanos(nanos[n - rank])};
  }
  return summary;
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
