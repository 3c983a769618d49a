// The rows of a file of recorded results. In each, names are in lower case, a number has one
// spelling, and the strategy's name is empty if the file gives none.

#ifndef HONE_CORE_SEARCH_RECORDED_ROWS_H_
#define HONE_CORE_SEARCH_RECORDED_ROWS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/search/searcher.h"

namespace hone {

// Holds a T4 result's strategy, among its parameters. No parameter can have this name.
inline constexpr const char* kT4StrategyKey = "hone.strategy";

// Holds each distinct value once, so that a row takes a few bytes for each parameter.
class RecordedRows {
 public:
  struct RowResult {
    int line = 0;
    std::optional<double> seconds;
  };
  struct Column {
    std::map<std::string, uint32_t> numbers;  // Of its distinct texts, in the order first met.
    std::deque<uint32_t> cells;               // That number, for each of the strategy's rows.
  };
  struct StrategyRows {
    std::deque<int> members;  // Its rows' positions in `rows`.
    std::map<std::string, Column> columns;
  };

  explicit RecordedRows(std::string file_name) : file_name_(std::move(file_name)) {}

  // A row that cannot be added sets status().
  void Add(int line, const PastTrial& trial);
  // The first fault, which names the file.
  const absl::Status& status() const { return status_; }

  std::deque<RowResult>& rows() { return rows_; }
  std::map<std::string, StrategyRows>& strategies() { return strategies_; }

 private:
  void NoteEmpty(int line, const std::string& parameter);

  std::string file_name_;
  absl::Status status_;
  std::deque<RowResult> rows_;
  std::map<std::string, StrategyRows> strategies_;
};

// A CSV text's data rows, each checked by itself, in the file's order. Empty cells are left out.
absl::StatusOr<RecordedRows> ParseCsvRows(const std::string& file_name,
                                          const std::string& csv_text);
// The same for a T4 text's results.
absl::StatusOr<RecordedRows> ParseT4Rows(const std::string& file_name,
                                         const std::string& json_text);

// How rows spell a parameter's name and its value.
std::string RecordedName(const std::string& name);
std::string RecordedValue(const std::string& text);

// The header of a parameter's column in CSV, which cannot be taken for one of the fixed columns.
std::string ParameterHeader(const std::string& name);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_RECORDED_ROWS_H_
