// Descriptive statistics of measurements. Pure; safe from any thread.

#ifndef HONE_CORE_STATS_SUMMARY_H_
#define HONE_CORE_STATS_SUMMARY_H_

#include <optional>
#include <utility>
#include <vector>

namespace hone::stats {

struct Summary {
  double mean = 0, min = 0, max = 0, median = 0, p5 = 0, p95 = 0, p99 = 0;
  std::optional<double> deviation;  // Absent for one value.
  // At 95% confidence, whatever the distribution. Absent for fewer than six values.
  std::optional<std::pair<double, double>> median_interval;
};

// Requires at least one value.
Summary Summarize(std::vector<double> values);

struct Histogram {
  double start = 0;
  double bin_width = 0;
  std::vector<int> counts;  // The last bin also holds the outliers beyond it.
};

// Requires at least one value. The bins' width is a whole number, so give values in a small unit.
Histogram MakeHistogram(std::vector<double> values);

// Requires at least one value.
double Median(std::vector<double> values);

// Estimates the standard deviation of a sample's logarithm from the differences between pairs of
// such logarithms. Outliers do not affect the estimate. Requires at least one difference.
double NoiseFromDifferences(std::vector<double> differences);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_SUMMARY_H_
