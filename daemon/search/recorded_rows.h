// The rows of a file of recorded results. In each, names are in lower case, a number has one
// spelling, and the strategy's name is empty if the file gives none.

#ifndef HONE_DAEMON_SEARCH_RECORDED_ROWS_H_
#define HONE_DAEMON_SEARCH_RECORDED_ROWS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/search/searcher.h"

namespace hone {

// Holds a T4 result's strategy, among its parameters. No parameter can have this name.
inline constexpr const char* kT4StrategyKey = "hone.strategy";

struct RecordedRow {
  int line = 0;
  PastTrial trial;
};

// A CSV text's data rows, each checked by itself, in the file's order. Empty cells are left out.
absl::StatusOr<std::vector<RecordedRow>> ParseRecordedRows(const std::string& file_name,
                                                           const std::string& csv_text);
// The same for a T4 text's results.
absl::StatusOr<std::vector<RecordedRow>> ParseT4Rows(const std::string& file_name,
                                                     const std::string& json_text);

// How rows spell a parameter's name and its value.
std::string RecordedName(const std::string& name);
std::string RecordedValue(const std::string& text);

// The header of a parameter's column in CSV, which cannot be taken for one of the fixed columns.
std::string ParameterHeader(const std::string& name);

}  // namespace hone

#endif  // HONE_DAEMON_SEARCH_RECORDED_ROWS_H_
