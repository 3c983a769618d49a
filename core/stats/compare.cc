#include "core/stats/compare.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/stats/summary.h"

namespace hone::stats {
namespace {

// The critical value of the signed-rank statistic for n pairs: the statistic is below it with a
// chance of at most `tail`. It comes from the exact distribution.
size_t CriticalCount(size_t n, double tail) {
  std::vector<double> chance(n * (n + 1) / 4 + 1);
  chance[0] = 1;
  for (size_t rank = 1; rank <= n; ++rank) {
    for (size_t sum = chance.size(); sum-- > 0;) {
      chance[sum] = (chance[sum] + (sum >= rank ? chance[sum - rank] : 0)) / 2;
    }
  }
  size_t count = 0;
  for (double total = chance[0]; total <= tail && count + 1 < chance.size();)
    total += chance[++count];
  return count;
}

}  // namespace

Comparison Compare(absl::Span<const double> incumbent, absl::Span<const double> challenger,
                   double error_rate) {
  std::vector<double> log_ratios;
  for (size_t round = 0; round < std::min(incumbent.size(), challenger.size()); ++round) {
    if (std::min(incumbent[round], challenger[round]) <= 0) continue;
    log_ratios.push_back(std::log(incumbent[round] / challenger[round]));
  }
  if (log_ratios.empty()) return {};

  std::vector<double> averages;
  for (size_t a = 0; a < log_ratios.size(); ++a) {
    for (size_t b = 0; b <= a; ++b) averages.push_back((log_ratios[a] + log_ratios[b]) / 2);
  }
  Comparison comparison{.speedup = std::exp(Median(averages))};
  const size_t count = CriticalCount(log_ratios.size(), error_rate / 2);
  if (count == 0) return comparison;

  const auto nth = [&](size_t position) {
    std::ranges::nth_element(averages, averages.begin() + static_cast<ptrdiff_t>(position));
    return std::exp(averages[position]);
  };
  const double lower = nth(count - 1);
  const double upper = nth(averages.size() - count);
  comparison.interval = {lower, upper};
  if (lower > 1 && comparison.speedup >= kLeastSpeedup) comparison.verdict = Verdict::kFaster;
  if (upper < 1 && comparison.speedup <= 1 / kLeastSpeedup) comparison.verdict = Verdict::kSlower;
  return comparison;
}

double ErrorRateAmong(int count) { return kFalseClaimRate / std::max(1, count * (count - 1) / 2); }

// One side has to be ahead in every round, which happens by chance 2 times in 2^rounds.
int LeastRounds(double error_rate) {
  return static_cast<int>(std::ceil(std::log2(2 / error_rate)));
}

}  // namespace hone::stats
