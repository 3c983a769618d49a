#include "core/range/portfolio.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

namespace hone {
namespace {

constexpr int kSwapPasses = 2;

class PortfolioPicker {
 public:
  PortfolioPicker(const std::vector<std::vector<float>>& losses, const std::vector<double>& weights)
      : losses_(losses), weights_(weights) {
    for (const std::vector<float>& own : losses) {
      invalid_counts_.push_back(std::ranges::count(own, kInvalidLoss));
    }
  }

  // Puts the candidate that helps the others most at `position`, which may be one past the end.
  // Gives the weighted sum by which it lowers their loss.
  double Fill(std::vector<int>& picked, size_t position) const {
    std::vector<float> others(weights_.size(), kInvalidLoss);
    for (size_t k = 0; k < picked.size(); ++k) {
      if (k == position) continue;
      for (size_t row = 0; row < others.size(); ++row) {
        others[row] = std::min(others[row], losses_[picked[k]][row]);
      }
    }
    const std::ptrdiff_t least_invalid = std::ranges::min(invalid_counts_);
    picked.resize(std::max(picked.size(), position + 1));
    double most_gain = -1;
    for (int candidate = 0; candidate < std::ssize(losses_); ++candidate) {
      if (position == 0 && invalid_counts_[candidate] > least_invalid) continue;
      double gain = 0;
      for (size_t row = 0; row < others.size(); ++row) {
        gain += weights_[row] * std::max(0.0f, others[row] - losses_[candidate][row]);
      }
      if (gain <= most_gain) continue;
      most_gain = gain;
      picked[position] = candidate;
    }
    return most_gain;
  }

 private:
  const std::vector<std::vector<float>>& losses_;
  const std::vector<double>& weights_;
  std::vector<std::ptrdiff_t> invalid_counts_;
};

}  // namespace

std::vector<int> PickPortfolio(const std::vector<std::vector<float>>& losses,
                               const std::vector<double>& weights, int most, double least_gain) {
  std::vector<int> picked;
  if (losses.empty()) return picked;
  const PortfolioPicker picker(losses, weights);
  const double least = least_gain * std::reduce(weights.begin(), weights.end());
  for (int pass = 0; pass <= kSwapPasses; ++pass) {
    for (size_t position = 0; std::cmp_less(position, most);) {
      const bool is_new = position == picked.size();
      if (picker.Fill(picked, position) > least || position == 0) {
        ++position;
        continue;
      }
      picked.erase(picked.begin() + static_cast<std::ptrdiff_t>(position));
      if (is_new) break;
    }
  }
  return picked;
}

}  // namespace hone
