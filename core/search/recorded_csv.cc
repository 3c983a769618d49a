// Reads recorded results from CSV. See docs/reference/exchange.md.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/search/csv.h"
#include "core/search/recorded_rows.h"

namespace hone {
namespace {

constexpr const char* kTime = "time_ms";
constexpr const char* kParameterPrefix = "param:";
constexpr double kSecondsPerMillisecond = 1e-3;

// The statuses that mean failure, in published data sets and in Hone's own exports.
constexpr auto kFailures = std::to_array<std::string_view>(
    {"compile_failed", "runtime_failed", "invalid", "failed", "build_failed", "launch_failed",
     "wrong_result", "out_of_bounds", "input_modified", "data_race", "crashed", "timed_out"});

// Returns the separator that is commonest in the header line.
char FindSeparator(const std::string& text) {
  constexpr size_t kSearchedBytes = 1 << 20;
  const std::string head = RecordedName(text.substr(0, kSearchedBytes));
  std::string header = head.substr(0, head.find('\n', head.find(kTime)));
  header.erase(0, header.rfind('\n') + 1);
  char separator = ',';
  for (const char other : {';', '\t', '|'}) {
    if (std::ranges::count(header, other) > std::ranges::count(header, separator))
      separator = other;
  }
  return separator;
}

// Drops title rows above the header. If one is full enough to be data that was sorted there, all
// stay.
void DropTitles(CsvTable& table) {
  const auto rows = std::views::iota(size_t{0}, table.row_count());
  const auto is_header = [&](size_t row) {
    return std::ranges::count(table.Row(row), kTime, RecordedName) > 0;
  };
  const auto filled = [&](size_t row) {
    return std::ranges::count(table.Row(row), false, &std::string::empty);
  };
  const auto header = std::ranges::find_if(rows, is_header);
  if (header == rows.end()) return;
  const auto is_title = [&, in_header = filled(*header)](size_t row) {
    return filled(row) == 1 || 2 * filled(row) <= in_header;
  };
  if (std::ranges::all_of(rows.begin(), header, is_title)) table.DropFirstRows(*header);
}

bool IsFixedColumn(const std::string& name) {
  return name == kTime || name == "status" || name == "strategy" || name == "compile_ms" ||
         name == "energy_j";
}

absl::Status CheckHeader(const std::vector<std::string>& names) {
  if (std::ranges::count(names, kTime) == 0) {
    return Invalid("no time_ms column; the first row must name the parameters and time_ms");
  }
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!name.empty() && !seen.insert(name).second) {
      return Invalid("two columns are named \"", name, "\" (case is ignored); rename one");
    }
  }
  return absl::OkStatus();
}

// The checks below refuse what spreadsheets put in a table and what would otherwise be silently
// misread. The table's first row is its header, and an error names `file_name` and the line.
constexpr const char* kApostropheHint = "; if it is meant so, put an apostrophe before it";

// Whether the comma in a number such as 1,234 could separate thousands.
bool MayGroupThousands(const std::string& cell) {
  constexpr size_t kGroup = 3;
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= kGroup && cell.size() == comma + 1 + kGroup && cell[0] != '0';
}

// Parses a cell as a number, with a decimal point or a decimal comma.
std::optional<double> ParseNumber(const std::string& cell) {
  double number = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number)) return std::nullopt;
  return number;
}

bool IsFiniteNumber(const std::string& cell) {
  return std::isfinite(ParseNumber(cell).value_or(NAN));
}

// Refuses a comma or a point that may be separating thousands.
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

// Refuses a formula's error, and text such as "n/a" or "1 024" in a column of numbers.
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

// Refuses a last row that starts with a label such as "Total", unless that row has a status.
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

std::string ValueIn(const std::string& cell) {
  return RecordedValue(ParseNumber(cell) ? absl::StrReplaceAll(cell, {{",", "."}})
                                         : CellText(cell));
}

absl::StatusOr<std::optional<double>> ParseSeconds(const std::string& time,
                                                   const std::string& status) {
  if (std::ranges::count(kFailures, RecordedName(status)) > 0) return std::optional<double>();
  if (!status.empty() && RecordedName(status) != "ok") {
    return Invalid("unknown status \"", status,
                   "\"; use ok, compile_failed, runtime_failed or invalid");
  }
  if (time.empty()) {
    if (status.empty()) return std::optional<double>();
    return Invalid("the status is ok but time_ms is empty");
  }
  const double seconds = ParseNumber(time).value_or(0) * kSecondsPerMillisecond;
  if (!std::isfinite(seconds) || seconds <= 0) {
    return Invalid("time_ms is \"", time,
                   "\"; it must be a positive, finite number, or empty for a failure");
  }
  return std::optional(seconds);
}

absl::StatusOr<PastTrial> ParseTrial(const std::vector<std::string>& names,
                                     const std::vector<std::string>& cells) {
  if (cells.size() != names.size()) {
    return Invalid("the row has ", cells.size(), " cells but the header has ", names.size());
  }
  PastTrial trial;
  std::string time;
  std::string status;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    const std::string& cell = cells[column];
    if (name == "strategy" && cell.empty()) return Invalid("the strategy is empty");
    if (cell.empty() || name == "compile_ms" || name == "energy_j") continue;
    if (name.empty()) return Invalid("column ", column + 1, " has no name; name or remove it");
    if (name == kTime) {
      time = cell;
    } else if (name == "status") {
      status = cell;
    } else if (name == "strategy") {
      trial.strategy = CellText(cell);
    } else {
      trial.params[std::string(absl::StripPrefix(name, kParameterPrefix))] = ValueIn(cell);
    }
  }
  HONE_ASSIGN_OR_RETURN(trial.seconds, ParseSeconds(time, status));
  return trial;
}

}  // namespace

absl::StatusOr<RecordedRows> ParseCsvRows(const std::string& file_name,
                                          const std::string& csv_text) {
  HONE_ASSIGN_OR_RETURN(CsvTable table,
                        CsvTable::Parse(file_name, csv_text, FindSeparator(csv_text)));
  if (table.row_count() == 0) return Invalid(file_name, ":1: the file is empty");
  DropTitles(table);
  std::vector<std::string> names = table.Row(0);
  std::ranges::transform(names, names.begin(), RecordedName);
  const auto where = [&](size_t row) { return absl::StrCat(file_name, ":", table.line(row)); };
  HONE_RETURN_IF_ERROR(At(where(0), CheckHeader(names)));
  HONE_RETURN_IF_ERROR(CheckDecimalMarks(file_name, table));
  HONE_RETURN_IF_ERROR(
      CheckTotals(file_name, table, std::ranges::find(names, "status") - names.begin()));
  RecordedRows rows(file_name);
  for (size_t row = 1; row < table.row_count(); ++row) {
    HONE_ASSIGN_OR_RETURN(const PastTrial trial, At(where(row), ParseTrial(names, table.Row(row))));
    rows.Add(table.line(row), trial);
  }
  for (size_t column = 0; column < names.size(); ++column) {
    if (IsFixedColumn(names[column])) continue;
    HONE_RETURN_IF_ERROR(CheckValues(file_name, table, column, names[column]));
  }
  return rows;
}

std::string ParameterHeader(const std::string& name) {
  return IsFixedColumn(RecordedName(name)) ? kParameterPrefix + name : name;
}

}  // namespace hone
