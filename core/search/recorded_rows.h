// The rows of a file of recorded results. Parameter names are in lower case, each number has one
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

// The key that holds the strategy among a T4 result's parameters. No parameter can have this name.
inline constexpr const char* kT4StrategyKey = "hone.strategy";

// Stores each distinct value once, so that a row takes only a few bytes for each parameter.
class RecordedRows {
 public:
  struct RowResult {
    int line = 0;
    std::optional<double> seconds;
  };
  struct Column {
    std::map<std::string, uint32_t> numbers;  // Numbers each distinct text in the order met.
    std::deque<uint32_t> cells;               // The text's number in each of the strategy's rows.
  };
  struct StrategyRows {
    std::deque<int> members;  // The positions of the strategy's rows in rows().
    std::map<std::string, Column> columns;
  };

  explicit RecordedRows(std::string file_name) : file_name_(std::move(file_name)) {}

  // Adds a row. If it is invalid, status() becomes an error.
  void Add(int line, const PastTrial& trial);
  // The first error, which names the file.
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

// Parses a CSV text's data rows in order, checking each by itself. Empty cells are left out.
absl::StatusOr<RecordedRows> ParseCsvRows(const std::string& file_name,
                                          const std::string& csv_text);
// Does the same for a T4 text's results.
absl::StatusOr<RecordedRows> ParseT4Rows(const std::string& file_name,
                                         const std::string& json_text);

// These return the spelling that rows use for a parameter's name and for its value.
std::string RecordedName(const std::string& name);
std::string RecordedValue(const std::string& text);

// Returns a parameter's CSV column name, with a prefix if it could be taken for a fixed column.
std::string ParameterHeader(const std::string& name);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_RECORDED_ROWS_H_
