#include "core/search/scores.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace hone {
namespace {

// A timer too coarse for a kernel reports 0.
constexpr double kMinSeconds = 1e-15;
constexpr double kMinDeviation = 1e-9;
// This share of the number of ranks is added to each rank. Without it the fastest few trials would
// dwarf the others, and a long search would never move away from them.
constexpr double kRankOffset = 0.05;

std::vector<double> Standardized(std::vector<double> values) {
  if (values.empty()) return values;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  const double deviation = std::sqrt(variance);
  for (double& value : values) value = deviation > kMinDeviation ? (value - mean) / deviation : 0;
  return values;
}

// The steps between ranks widen towards the fastest, where the order matters most.
std::vector<double> RankScores(const std::vector<double>& speeds) {
  std::vector<double> sorted = speeds;
  std::ranges::sort(sorted);
  const double offset = kRankOffset * static_cast<double>(speeds.size());
  std::vector<double> scores;
  scores.reserve(speeds.size());
  for (const double speed : speeds) {
    const auto ties = std::ranges::equal_range(sorted, speed);
    const double rank =
        static_cast<double>(sorted.end() - ties.end()) + static_cast<double>(ties.size()) / 2;
    scores.push_back(-std::log(rank + offset));
  }
  return Standardized(std::move(scores));
}

}  // namespace

double Speed(std::optional<double> seconds) {
  return seconds && *seconds >= 0 ? 1 / std::max(*seconds, kMinSeconds) : 0;
}

std::vector<double> Scores(const std::vector<double>& speeds) {
  std::vector<double> scores = RankScores(speeds);
  const std::vector<double> by_speed = SpeedScores(speeds);
  for (size_t i = 0; i < scores.size(); ++i) scores[i] += by_speed[i];
  return Standardized(std::move(scores));
}

std::vector<double> SpeedScores(std::vector<double> speeds) {
  const double best = speeds.empty() ? 0 : std::ranges::max(speeds);
  if (best == 0) return speeds;
  for (double& speed : speeds) speed = (speed / best) * (speed / best);
  return Standardized(std::move(speeds));
}

double PriorWeight(int results, double fade_results) {
  return std::exp(-std::pow(results / fade_results, 2));
}

std::vector<size_t> Representatives(const std::vector<double>& speeds, size_t count) {
  std::vector<size_t> order(speeds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return speeds[a] > speeds[b]; });
  if (order.size() <= count) return order;
  const size_t fastest = count / 2;
  for (size_t i = fastest; i < count; ++i) {
    order[i] = order[fastest + (i - fastest) * (order.size() - fastest) / (count - fastest)];
  }
  order.resize(count);
  return order;
}

}  // namespace hone
