#include "core/stats/elimination.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stats/compare.h"
#include "core/stats/summary.h"

namespace hone::stats {
namespace {

constexpr int kLeastRounds = 3;  // So that one stall, or one change of clocks, drops nobody.
constexpr int kMostRounds = 400;
constexpr double kDeviations = 3;
constexpr double kTrimmed = 0.1;       // Of the samples, at each end.
constexpr double kLogOfUnusable = 30;  // Above the logarithm of any real score.

}  // namespace

Elimination::Elimination(int contenders, int places)
    : entrants_(contenders),
      places_(places),
      log_scores_(contenders),
      running_(contenders),
      finished_(contenders <= 1) {
  std::iota(running_.begin(), running_.end(), 0);
}

void Elimination::Record(int contender, double score) {
  log_scores_[contender].push_back(score > 0 ? std::log(score) : kLogOfUnusable);
}

void Elimination::Withdraw(int contender) { std::erase(running_, contender); }

// The trimmed mean. Those running have been timed in the same rounds, so drift moves all alike.
double Elimination::MeanLogScore(int contender) const {
  std::vector<double> values = log_scores_[contender];
  std::ranges::sort(values);
  const auto trim = static_cast<ptrdiff_t>(
      values.size() < 3 ? 0 : std::ceil(kTrimmed * static_cast<double>(values.size())));
  return std::accumulate(values.begin() + trim, values.end() - trim, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * trim);
}

// How far apart noise alone may put the scores of two equals.
double Elimination::Margin() const {
  std::vector<double> differences;
  for (const int contender : running_) {
    const std::vector<double>& values = log_scores_[contender];
    for (size_t k = 1; k < values.size(); ++k) differences.push_back(values[k] - values[k - 1]);
  }
  return kDeviations * NoiseFromDifferences(std::move(differences)) * std::sqrt(2.0 / rounds_);
}

void Elimination::EndRound(double spent) {
  ++rounds_;
  std::vector<double> scores(entrants_);
  for (const int contender : running_) scores[contender] = MeanLogScore(contender);
  std::ranges::stable_sort(running_, {}, [&](int contender) { return scores[contender]; });
  finished_ = running_.size() <= 1 || rounds_ == kMostRounds;
  if (!finished_ && rounds_ >= kLeastRounds) {
    const double margin = Margin();
    const double resolution = std::log(kLeastSpeedup);
    const double bar = scores[running_[0]] + margin + resolution;
    KeepFirst(std::ranges::count_if(running_, [&](int other) { return scores[other] <= bar; }));
    const double stages = std::ceil(std::log2(static_cast<double>(entrants_) / places_));
    const double halvings = std::floor(std::clamp(spent * stages, 0.0, 30.0));
    KeepFirst(std::max(places_, static_cast<int>(std::ceil(entrants_ / std::exp2(halvings)))));
    finished_ = std::ssize(running_) <= places_ || margin < resolution;
  }
  if (finished_) KeepFirst(places_);
}

void Elimination::KeepFirst(size_t count) {
  for (; running_.size() > count; running_.pop_back()) dropped_.push_back(running_.back());
}

std::vector<int> Elimination::Ranking() const {
  std::vector<int> ranking = running_;
  ranking.insert(ranking.end(), dropped_.rbegin(), dropped_.rend());
  return ranking;
}

}  // namespace hone::stats
