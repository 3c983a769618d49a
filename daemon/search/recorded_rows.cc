#include "daemon/search/recorded_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "daemon/expr/value.h"
#include "daemon/search/csv.h"
#include "daemon/search/csv_checks.h"
#include "daemon/search/searcher.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr const char* kTime = "time_ms";
constexpr const char* kParameterPrefix = "param:";
constexpr double kSecondsPerMillisecond = 1e-3;
constexpr double kMaxExactInteger = 0x1p53;

// The dataset's own statuses, and those of Hone's trials.
constexpr auto kFailures = std::to_array<std::string_view>(
    {"compile_failed", "runtime_failed", "invalid", "failed", "build_failed", "launch_failed",
     "wrong_result", "out_of_bounds", "input_modified", "data_race", "crashed", "timed_out"});

std::string Keyword(const std::string& cell) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(cell), {{" ", "_"}});
}

// The commonest one in the header.
char FindSeparator(const std::string& text) {
  constexpr size_t kSearchedBytes = 1 << 20;
  const std::string head = Keyword(text.substr(0, kSearchedBytes));
  std::string header = head.substr(0, head.find_first_of("\r\n", head.find(kTime)));
  header.erase(0, header.find_last_of("\r\n") + 1);
  char separator = ',';
  for (const char other : {';', '\t', '|'}) {
    if (std::ranges::count(header, other) > std::ranges::count(header, separator))
      separator = other;
  }
  return separator;
}

// Drops the rows above the header, unless one is full enough to be data that sorting put there.
void DropTitles(std::vector<CsvRow>& table) {
  const auto is_header = [](const CsvRow& row) {
    return std::ranges::count(row.cells, kTime, Keyword) > 0;
  };
  const auto filled = [](const CsvRow& row) {
    return std::ssize(row.cells) - std::ranges::count(row.cells, "");
  };
  const auto header = std::ranges::find_if(table, is_header);
  const auto is_title = [&](const CsvRow& row) {
    return filled(row) == 1 || 2 * filled(row) <= filled(*header);
  };
  if (header != table.end() && std::all_of(table.begin(), header, is_title)) {
    table.erase(table.begin(), header);
  }
}

absl::StatusOr<std::vector<CsvRow>> ParseTable(const std::string& file_name,
                                               const std::string& text) {
  HONE_ASSIGN_OR_RETURN(std::vector<CsvRow> table, ParseCsv(file_name, text, FindSeparator(text)));
  if (table.empty()) return Invalid(file_name, ":1: the file is empty");
  DropTitles(table);
  for (std::string& name : table.front().cells) name = Keyword(name);
  return table;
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

std::string ValueIn(const std::string& cell) {
  return RecordedValue(ParseNumber(cell) ? absl::StrReplaceAll(cell, {{",", "."}})
                                         : CellText(cell));
}

absl::StatusOr<std::optional<double>> ParseSeconds(const std::string& time,
                                                   const std::string& status) {
  if (std::ranges::count(kFailures, Keyword(status)) > 0) return std::optional<double>();
  if (!status.empty() && Keyword(status) != "ok") {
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

absl::StatusOr<std::vector<RecordedRow>> ParseRecordedRows(const std::string& file_name,
                                                           const std::string& csv_text) {
  HONE_ASSIGN_OR_RETURN(const std::vector<CsvRow> table, ParseTable(file_name, csv_text));
  const auto where = [&](const CsvRow& row) { return absl::StrCat(file_name, ":", row.line); };
  const CsvRow& header = table.front();
  HONE_RETURN_IF_ERROR(At(where(header), CheckHeader(header.cells)));
  HONE_RETURN_IF_ERROR(CheckDecimalMarks(file_name, table));
  const size_t status_column = std::ranges::find(header.cells, "status") - header.cells.begin();
  HONE_RETURN_IF_ERROR(CheckTotals(file_name, table, status_column));
  std::vector<RecordedRow> rows;
  for (size_t i = 1; i < table.size(); ++i) {
    HONE_ASSIGN_OR_RETURN(PastTrial trial,
                          At(where(table[i]), ParseTrial(header.cells, table[i].cells)));
    rows.push_back({table[i].line, std::move(trial)});
  }
  for (size_t column = 0; column < header.cells.size(); ++column) {
    if (IsFixedColumn(header.cells[column])) continue;
    HONE_RETURN_IF_ERROR(CheckValues(file_name, table, column));
  }
  return rows;
}

std::string RecordedName(const std::string& name) { return Keyword(name); }

// Spreadsheets and data frames turn 16 into 16.0, and 1 into TRUE.
std::string RecordedValue(const std::string& text) {
  if (Keyword(text) == "true") return "1";
  if (Keyword(text) == "false") return "0";
  const expr::Value value = expr::Value::FromText(text);
  if (value.is_float() && value.as_double() == std::floor(value.as_double()) &&
      std::abs(value.as_double()) < kMaxExactInteger) {
    return absl::StrCat(static_cast<int64_t>(value.as_double()));
  }
  return value.Text();
}

std::string ParameterHeader(const std::string& name) {
  return IsFixedColumn(Keyword(name)) ? kParameterPrefix + name : name;
}

}  // namespace hone
