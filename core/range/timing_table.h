#ifndef HONE_CORE_RANGE_TIMING_TABLE_H_
#define HONE_CORE_RANGE_TIMING_TABLE_H_

#include <cmath>
#include <string>
#include <vector>

#include "core/range/member.h"
#include "core/range/selector.h"

namespace hone {

// One member at one set of sizes.
struct Cell {
  enum class State : uint8_t { kInvalid, kUnmeasured, kMeasured, kFailed };

  bool is_open() const { return state == State::kUnmeasured; }
  bool is_measured() const { return state == State::kMeasured; }
  bool has_result() const { return is_measured() || state == State::kFailed; }

  State state = State::kInvalid;
  float score = 0;  // If it is measured. Lower is better.
};

// What is known of some members, its columns, at some sizes, its rows.
//
// A cell's loss is the base 2 logarithm of its score over the best that has been measured in its
// row, so 0 for the best and 1 for twice as slow.
struct TimingTable {
  // No loss is larger, so that all hopeless candidates count alike.
  static constexpr float kWorstLoss = 3;

  struct Row {
    bool is_measured() const { return std::isfinite(best); }

    SizeValues sizes;
    double weight = 1;  // How much the row matters. With 0 it is never visited.
    float best = HUGE_VALF;
  };

  struct Column {
    Member member;
    std::vector<Cell> cells;  // One for each row.
    int result_count = 0;
  };

  // Requires a cell that has a result.
  float Loss(int row, int column) const {
    const Cell& cell = columns[column].cells[row];
    return cell.is_measured() ? std::min(std::log2(cell.score / rows[row].best), kWorstLoss)
                              : kWorstLoss;
  }

  std::vector<Row> rows;
  std::vector<Column> columns;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_TIMING_TABLE_H_
