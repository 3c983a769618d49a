#ifndef HONE_CORE_STATS_COMPARE_H_
#define HONE_CORE_STATS_COMPARE_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/types/span.h"

namespace hone::stats {

// The chance of a false claim that a job allows itself, over all its comparisons.
inline constexpr double kFalseClaimRate = 0.05;

// A smaller speed-up than this counts as a tie, however certain it is.
inline constexpr double kLeastSpeedup = 1.005;

enum class Verdict : uint8_t { kFaster, kTie, kSlower };

struct Comparison {
  double speedup = 1;  // The incumbent's score over the challenger's.
  // The confidence interval of the speed-up. With too few rounds it is absent, and the verdict is a
  // tie.
  std::optional<std::pair<double, double>> interval;
  Verdict verdict = Verdict::kTie;
};

// Decides whether a challenger has beaten the incumbent.
//
// Both spans hold scores from the same interleaved rounds, in round order, so clock drift cancels.
// A round in which either score is not positive is left out. The speed-up is the Hodges-Lehmann
// estimate, and its interval is that of Wilcoxon's signed-rank test; neither assumes anything about
// the shape of the noise. The interval misses the true ratio at most `error_rate` of the time.
// Pure; safe from any thread.
Comparison Compare(absl::Span<const double> incumbent, absl::Span<const double> challenger,
                   double error_rate);

// The error rate to allow each comparison, if any two of `count` candidates may be compared.
double ErrorRateAmong(int count);

// The fewest rounds in which a comparison at `error_rate` can show a difference.
int LeastRounds(double error_rate);

}  // namespace hone::stats

#endif  // HONE_CORE_STATS_COMPARE_H_
