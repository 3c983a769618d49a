#include "daemon/search/csv_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr const char* kMarkIt = "; if it is meant so, put an apostrophe before it";

// Whether the comma in a number such as 1,234 could separate thousands.
bool MayGroupThousands(const std::string& cell) {
  constexpr size_t kGroup = 3;
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= kGroup && cell.size() == comma + 1 + kGroup && cell[0] != '0';
}

bool IsFiniteNumber(const std::string& cell) {
  return std::isfinite(ParseNumber(cell).value_or(NAN));
}

// Empty where the row is too short.
const std::string& CellAt(const CsvRow& row, size_t column) {
  static const std::string kNone;
  return column < row.cells.size() ? row.cells[column] : kNone;
}

}  // namespace

std::optional<double> ParseNumber(const std::string& cell) {
  double number = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number)) return std::nullopt;
  return number;
}

// A comma in a number is a decimal comma, provided that some number in the file proves it. Beside
// decimal commas, a point could separate thousands.
absl::Status CheckDecimalMarks(const std::string& file_name, const std::vector<CsvRow>& table) {
  absl::Status doubtful_comma;
  absl::Status point;
  bool decimal_comma = false;
  for (const CsvRow& row : table) {
    for (const std::string& cell : row.cells) {
      if (!ParseNumber(cell)) continue;
      if (point.ok() && cell.find('.') != std::string::npos) {
        point = Invalid(file_name, ":", row.line, ": \"", cell,
                        "\" has a point but other numbers have commas; write numbers as 1234.5");
      }
      if (cell.find(',') == std::string::npos) continue;
      decimal_comma = decimal_comma || !MayGroupThousands(cell);
      doubtful_comma.Update(Invalid(file_name, ":", row.line, ": the comma in \"", cell,
                                    "\" may mark decimals or thousands; write numbers as 1234.5"));
    }
  }
  return decimal_comma ? point : doubtful_comma;
}

absl::Status CheckValues(const std::string& file_name, const std::vector<CsvRow>& table,
                         size_t column) {
  const auto is_number = [&](const CsvRow& row) { return IsFiniteNumber(CellAt(row, column)); };
  const bool has_numbers = std::any_of(table.begin() + 1, table.end(), is_number);
  for (auto row = table.begin() + 1; row != table.end(); ++row) {
    const std::string& cell = CellAt(*row, column);
    if (cell.empty() || cell[0] == '\'' || is_number(*row) || IsPlainWord(cell)) continue;
    if (!has_numbers && cell[0] != '#') continue;
    return Invalid(
        file_name, ":", row->line, ": \"", cell, "\" in column ", table[0].cells[column],
        cell[0] == '#' ? " looks like a formula's error" : " is no number, as others are", kMarkIt);
  }
  return absl::OkStatus();
}

absl::Status CheckTotals(const std::string& file_name, const std::vector<CsvRow>& table,
                         size_t status_column) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "total:", "grand total", "sum", "average", "mean"});
  const CsvRow& last = table.back();
  const auto label = std::ranges::find_if_not(last.cells, &std::string::empty);
  const size_t column = label - last.cells.begin();
  const auto repeats = [&](const CsvRow& row) { return CellAt(row, column) == *label; };
  if (std::ranges::count(kLabels, absl::AsciiStrToLower(*label)) == 0 ||
      !CellAt(last, status_column).empty() || std::ranges::count_if(table, repeats) > 1) {
    return absl::OkStatus();
  }
  return Invalid(file_name, ":", last.line, ": \"", *label,
                 "\" looks like a summary row, which must be removed", kMarkIt);
}

}  // namespace hone
