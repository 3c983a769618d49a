#include "core/search/csv_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr const char* kApostropheHint = "; if it is meant so, put an apostrophe before it";

// Whether the comma in a number such as 1,234 could separate thousands.
bool MayGroupThousands(const std::string& cell) {
  constexpr size_t kGroup = 3;
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= kGroup && cell.size() == comma + 1 + kGroup && cell[0] != '0';
}

bool IsFiniteNumber(const std::string& cell) {
  return std::isfinite(ParseNumber(cell).value_or(NAN));
}

}  // namespace

std::optional<double> ParseNumber(const std::string& cell) {
  double number = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number)) return std::nullopt;
  return number;
}

// Commas are decimal commas if some number in the file can be read in no other way. In such a file,
// a point could be separating thousands.
absl::Status CheckDecimalMarks(const std::string& file_name, const CsvTable& table) {
  absl::Status doubtful_comma;
  absl::Status point;
  bool decimal_comma = false;
  for (size_t row = 0; row < table.row_count(); ++row) {
    for (const std::string& cell : table.Row(row)) {
      if (!ParseNumber(cell)) continue;
      if (point.ok() && cell.find('.') != std::string::npos) {
        point = Invalid(file_name, ":", table.line(row), ": \"", cell,
                        "\" has a point but other numbers have commas; write numbers as 1234.5");
      }
      if (cell.find(',') == std::string::npos) continue;
      decimal_comma = decimal_comma || !MayGroupThousands(cell);
      doubtful_comma.Update(Invalid(file_name, ":", table.line(row), ": the comma in \"", cell,
                                    "\" may mark decimals or thousands; write numbers as 1234.5"));
    }
  }
  return decimal_comma ? point : doubtful_comma;
}

absl::Status CheckValues(const std::string& file_name, const CsvTable& table, size_t column,
                         const std::string& name) {
  const auto rows = std::views::iota(size_t{1}, table.row_count());
  const auto is_number = [&](size_t row) { return IsFiniteNumber(table.Cell(row, column)); };
  const bool has_numbers = std::ranges::any_of(rows, is_number);
  for (const size_t row : rows) {
    const std::string cell = table.Cell(row, column);
    if (cell.empty() || cell[0] == '\'' || is_number(row) || IsPlainWord(cell)) continue;
    if (!has_numbers && cell[0] != '#') continue;
    return Invalid(
        file_name, ":", table.line(row), ": \"", cell, "\" in column ", name,
        cell[0] == '#' ? " looks like a formula's error" : " is no number, as others are",
        kApostropheHint);
  }
  return absl::OkStatus();
}

absl::Status CheckTotals(const std::string& file_name, const CsvTable& table,
                         size_t status_column) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "total:", "grand total", "sum", "average", "mean"});
  const size_t last = table.row_count() - 1;
  const std::vector<std::string> cells = table.Row(last);
  const auto label = std::ranges::find_if_not(cells, &std::string::empty);
  const size_t column = label - cells.begin();
  const auto repeats = [&](size_t row) { return table.Cell(row, column) == *label; };
  if (std::ranges::count(kLabels, absl::AsciiStrToLower(*label)) == 0 ||
      !table.Cell(last, status_column).empty() ||
      std::ranges::any_of(std::views::iota(size_t{0}, last), repeats)) {
    return absl::OkStatus();
  }
  return Invalid(file_name, ":", table.line(last), ": \"", *label,
                 "\" looks like a summary row, which must be removed", kApostropheHint);
}

}  // namespace hone
