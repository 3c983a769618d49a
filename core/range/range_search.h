#ifndef HONE_CORE_RANGE_RANGE_SEARCH_H_
#define HONE_CORE_RANGE_RANGE_SEARCH_H_

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/range/loss_forest.h"
#include "core/range/timing_table.h"

namespace hone {

// The cells to measure at one set of sizes, the most promising first.
struct Visit {
  int row = 0;
  std::vector<int> columns;
};

inline constexpr int kDefaultKeep = 16;
// The most rows and the most measured columns that a search is given.
inline constexpr int kMostRows = 512;
inline constexpr int kMostColumns = 2048;
// Of a search's budget, the part for exploring. The rest is for training.
inline constexpr double kExploringShare = 0.6;

// Decides which cells of a range's table to measure, and which members to keep.
//
// Building a candidate costs far more than timing it, and changing sizes costs something in
// between. So the caller builds the columns that Propose() gives, and measures in rounds of visits.
// It first explores, to find a portfolio, and then trains, to learn where each member wins.
// Deterministic: the same seed and the same calls give the same results. Not thread-safe.
class RangeSearch {
 public:
  using ValidityTest = std::function<bool(const Member&, const SizeValues&)>;

  static constexpr double kLeastGain = 0.0005;

  // `keep` bounds the portfolio.
  RangeSearch(ValidityTest is_valid, int keep, uint64_t seed)
      : is_valid_(std::move(is_valid)), keep_(keep), rng_(seed) {}

  int keep() const { return keep_; }
  const TimingTable& table() const { return table_; }

  // Adds a row, or changes its weight. Gives its position.
  int SetRow(const SizeValues& sizes, double weight);
  std::optional<int> FindRow(const SizeValues& sizes) const;
  // Makes a member available to Propose(), unless it is known. Gives its position.
  int AddColumn(const Member& member);

  // Gives up to `count` columns that are worth building, and that it has not given before.
  std::vector<int> Propose(int count);
  // Keeps Propose() from giving a column that the caller builds anyway.
  void MarkProposed(int column) { stages_[column] = std::max(stages_[column], Stage::kProposed); }
  // Lets the visits use a column.
  void MarkBuilt(int column) { stages_[column] = std::max(stages_[column], Stage::kBuilt); }
  // Keeps a column out of all visits and portfolios.
  void Bar(int column) { stages_[column] = Stage::kBarred; }
  bool IsBarred(int column) const { return stages_[column] == Stage::kBarred; }

  // Records a cell's score, or nothing if it failed. Its column then counts as built.
  void Record(int row, int column, std::optional<double> score);

  // Plans about `cell_count` cells that could improve the portfolio. Empty if none is left.
  std::vector<Visit> Explore(int cell_count);
  // Plans at most `cell_count` cells that show which of `portfolio` is best in each row. Empty once
  // that is known.
  std::vector<Visit> Train(const std::vector<int>& portfolio, int cell_count);

  // The few measured columns that between them are near the best in all rows. Each lowers the mean
  // loss by at least `least_gain`.
  std::vector<int> Portfolio(double least_gain = kLeastGain);
  // The weighted mean of the least loss among `portfolio`, over the measured rows.
  double MeanLoss(const std::vector<int>& portfolio);
  // The cell's loss if it has a result, and otherwise the predicted one.
  float ExpectedLoss(int row, int column);

 private:
  enum class Stage : uint8_t { kAvailable, kProposed, kBuilt, kBarred };

  LossForest& Forest();
  Cell NewCell(const Member& member, const SizeValues& sizes) const;
  // Up to `count` rows that have or lack results, drawn by their weights.
  std::vector<int> DrawRows(size_t count, bool measured);
  // The unmeasured rows that are farthest from the measured ones, and from each other.
  std::vector<int> DistantRows(size_t count);
  float LeastLoss(int row, const std::vector<int>& columns);
  // How far the cell is expected to get below the loss `bar`.
  float ExpectedGain(int row, int column, float bar);

  const ValidityTest is_valid_;
  const int keep_;
  Rng rng_;
  TimingTable table_;
  std::vector<Stage> stages_;
  std::map<SizeValues, int> rows_by_sizes_;
  std::map<Member, int> columns_by_member_;
  int proposal_count_ = 0;
  size_t random_proposal_count_ = 0;
  std::optional<LossForest> forest_;                   // Absent once the table has changed.
  std::map<int, std::vector<float>> expected_losses_;  // By column, for the current forest.
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_RANGE_SEARCH_H_
