#include "core/stats/elimination.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/compare.h"
#include "core/stats/summary.h"

namespace hone::stats {
namespace {

// Nobody drops out sooner, so that one stall or one change of clocks decides nothing.
constexpr int kLeastRounds = 3;
constexpr int kMostRounds = 400;
constexpr double kDeviations = 3;
constexpr double kTrimmed = 0.1;       // The fraction of the samples that is ignored at each end.
constexpr double kLogOfUnusable = 30;  // Above the logarithm of any real score.

}  // namespace

Elimination::Elimination(int contender_count, int finalist_count)
    : contender_count_(contender_count),
      finalist_count_(finalist_count),
      log_scores_(contender_count),
      remaining_(contender_count),
      finished_(contender_count <= 1) {
  std::iota(remaining_.begin(), remaining_.end(), 0);
}

void Elimination::Record(int contender, double score) {
  log_scores_[contender].push_back(score > 0 ? std::log(score) : kLogOfUnusable);
}

void Elimination::Withdraw(int contender) { std::erase(remaining_, contender); }

// A trimmed mean. The remaining contenders were timed in the same rounds, so drift affects them
// alike.
double Elimination::MeanLogScore(int contender) const {
  std::vector<double> values = log_scores_[contender];
  std::ranges::sort(values);
  const auto trim = static_cast<ptrdiff_t>(
      values.size() < 3 ? 0 : std::ceil(kTrimmed * static_cast<double>(values.size())));
  return std::accumulate(values.begin() + trim, values.end() - trim, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * trim);
}

// How far apart noise alone may put the mean log scores of two equal contenders.
double Elimination::Margin() const {
  std::vector<double> differences;
  for (const int contender : remaining_) {
    const std::vector<double>& values = log_scores_[contender];
    for (size_t k = 1; k < values.size(); ++k) differences.push_back(values[k] - values[k - 1]);
  }
  return kDeviations * NoiseFromDifferences(std::move(differences)) * std::sqrt(2.0 / rounds_);
}

void Elimination::EndRound(double spent) {
  ++rounds_;
  std::vector<double> scores(contender_count_);
  for (const int contender : remaining_) scores[contender] = MeanLogScore(contender);
  std::ranges::stable_sort(remaining_, {}, [&](int contender) { return scores[contender]; });
  finished_ = remaining_.size() <= 1 || rounds_ == kMostRounds;
  if (!finished_ && rounds_ >= kLeastRounds) {
    const double margin = Margin();
    const double resolution = std::log(kLeastSpeedup);
    const double threshold = scores[remaining_[0]] + margin + resolution;
    // A stall can only make a sample worse, so a contender also stays if it has a sample that is
    // clearly better than all of the leader's.
    const double clearly_better =
        std::ranges::min(log_scores_[remaining_[0]]) - margin * std::sqrt(rounds_) - resolution;
    const auto trailing = std::ranges::stable_partition(remaining_, [&](int other) {
      return scores[other] <= threshold || std::ranges::min(log_scores_[other]) < clearly_better;
    });
    KeepFirst(remaining_.size() - trailing.size());
    const double stages =
        std::ceil(std::log2(static_cast<double>(contender_count_) / finalist_count_));
    const double halvings = std::floor(std::clamp(spent * stages, 0.0, 30.0));
    KeepFirst(std::max(finalist_count_,
                       static_cast<int>(std::ceil(contender_count_ / std::exp2(halvings)))));
    finished_ = std::ssize(remaining_) <= finalist_count_ || margin < resolution;
  }
  if (finished_) KeepFirst(finalist_count_);
}

void Elimination::KeepFirst(size_t count) {
  for (; remaining_.size() > count; remaining_.pop_back()) dropped_.push_back(remaining_.back());
}

std::vector<int> Elimination::Ranking() const {
  std::vector<int> ranking = remaining_;
  ranking.insert(ranking.end(), dropped_.rbegin(), dropped_.rend());
  return ranking;
}

}  // namespace hone::stats
