#include "daemon/search/scores.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <vector>

namespace hone {
namespace {

// A timer too coarse for a kernel reports 0.
constexpr double kMinSeconds = 1e-15;
constexpr double kMinDeviation = 1e-9;

}  // namespace

double Speed(std::optional<double> seconds) {
  return seconds && *seconds >= 0 ? 1 / std::max(*seconds, kMinSeconds) : 0;
}

void Standardize(std::vector<double>& values) {
  if (values.empty()) return;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  const double deviation = std::sqrt(variance);
  for (double& value : values) value = deviation > kMinDeviation ? (value - mean) / deviation : 0;
}

std::vector<double> RankScores(const std::vector<double>& speeds) {
  std::vector<double> sorted = speeds;
  std::ranges::sort(sorted);
  std::vector<double> scores;
  scores.reserve(speeds.size());
  for (const double speed : speeds) {
    const auto ties = std::ranges::equal_range(sorted, speed);
    const double ahead =
        static_cast<double>(sorted.end() - ties.end()) + static_cast<double>(ties.size()) / 2;
    scores.push_back(-std::log(ahead));
  }
  Standardize(scores);
  return scores;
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
