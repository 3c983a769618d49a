// Finds what a spreadsheet leaves in a table that would otherwise be misread without a word.

#ifndef HONE_CORE_SEARCH_CSV_CHECKS_H_
#define HONE_CORE_SEARCH_CSV_CHECKS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "core/search/csv.h"

namespace hone {

// A cell's number, with a decimal point or comma.
std::optional<double> ParseNumber(const std::string& cell);

// In each, the table's first row is its header, and an error names `file_name` and the line.
absl::Status CheckDecimalMarks(const std::string& file_name, const CsvTable& table);
// Refuses a formula's error, and among numbers any text but a plain word, such as "n/a" or "1 024".
absl::Status CheckValues(const std::string& file_name, const CsvTable& table, size_t column,
                         const std::string& name);
// Refuses a last row that a label such as "Total" starts, unless it has a cell in `status_column`.
absl::Status CheckTotals(const std::string& file_name, const CsvTable& table, size_t status_column);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_CSV_CHECKS_H_
