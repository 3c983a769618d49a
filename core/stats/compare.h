#ifndef HONE_CORE_STATS_COMPARE_H_
#define HONE_CORE_STATS_COMPARE_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/types/span.h"

namespace hone::stats {

// The chance of a false claim that a job allows itself, over all its comparisons.
inline constexpr double kFalseClaimRate = 0.05;

// A smaller difference is a tie, however certain it is.
inline constexpr double kLeastSpeedup = 1.005;

enum class Verdict : uint8_t { kFaster, kTie, kSlower };

struct Comparison {
  double speedup = 1;  // The incumbent's time over the challenger's.
  // Absent if there are too few rounds for the confidence, which makes it a tie.
  std::optional<std::pair<double, double>> interval;
  Verdict verdict = Verdict::kTie;
};

// Decides whether a challenger has beaten the incumbent.
//
// Both spans hold times from the same interleaved rounds, in round order, so clock drift cancels;
// a round in which either is not positive is left out. The estimate is Hodges and Lehmann's for
// the ratio, with the interval of Wilcoxon's signed-rank test, which assume nothing of the noise's
// shape. The interval misses at most `error_rate` of the time. Pure; safe from any thread.
Comparison Compare(absl::Span<const double> incumbent, absl::Span<const double> challenger,
                   double error_rate);

// The error rate for each comparison, if any two of `count` contestants may come to be compared.
double ErrorRateAmong(int count);

// The fewest rounds in which a comparison at `error_rate` can show a difference.
int LeastRounds(double error_rate);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_COMPARE_H_
