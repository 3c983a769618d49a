// Refuses the things that spreadsheets put in a table and that would otherwise be silently misread.

#ifndef HONE_CORE_SEARCH_CSV_CHECKS_H_
#define HONE_CORE_SEARCH_CSV_CHECKS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "core/search/csv.h"

namespace hone {

// Parses a cell as a number, with a decimal point or a decimal comma.
std::optional<double> ParseNumber(const std::string& cell);

// In these checks the table's first row is its header, and an error names `file_name` and the line.
// CheckDecimalMarks() refuses a comma or a point that may be separating thousands.
absl::Status CheckDecimalMarks(const std::string& file_name, const CsvTable& table);
// Refuses a formula's error, and text such as "n/a" or "1 024" in a column of numbers.
absl::Status CheckValues(const std::string& file_name, const CsvTable& table, size_t column,
                         const std::string& name);
// Refuses a last row that starts with a label such as "Total", unless that row has a status.
absl::Status CheckTotals(const std::string& file_name, const CsvTable& table, size_t status_column);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_CSV_CHECKS_H_
