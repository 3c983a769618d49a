// Descriptive statistics of timings. Pure; safe from any thread.

#ifndef HONE_CORE_STATS_SUMMARY_H_
#define HONE_CORE_STATS_SUMMARY_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "absl/types/span.h"

namespace hone::stats {

struct Histogram {
  absl::Duration start;
  absl::Duration bin_width;
  std::vector<int> counts;  // The last bin also holds the outliers beyond it.
};

struct Summary {
  int count = 0;
  absl::Duration mean, min, max, median, p5, p95, p99;
  std::optional<absl::Duration> deviation;  // Absent for one sample.
  // At 95% confidence, whatever the distribution. Absent for fewer than six samples.
  std::optional<std::pair<absl::Duration, absl::Duration>> median_interval;
  Histogram histogram;
};

// Requires at least one time.
Summary Summarize(absl::Span<const absl::Duration> times);

// Requires at least one value.
double Median(std::vector<double> values);

// The standard deviation of one sample's logarithm, from the differences between pairs of such
// logarithms. Outliers do not move it. Requires at least one difference.
double NoiseFromDifferences(std::vector<double> differences);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_SUMMARY_H_
