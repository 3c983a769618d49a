#include "daemon/search/recorded_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "daemon/expr/value.h"
#include "daemon/search/csv.h"
#include "daemon/search/searcher.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr const char* kTime = "time_ms";
constexpr double kSecondsPerMillisecond = 1e-3;
constexpr double kMaxExactInteger = 0x1p53;

// The dataset's own statuses, and those of Hone's trials.
constexpr auto kFailures = std::to_array<std::string_view>(
    {"compile_failed", "runtime_failed", "invalid", "failed", "build_failed", "launch_failed",
     "wrong_result", "out_of_bounds", "input_modified", "data_race", "crashed", "timed_out"});

std::string Keyword(const std::string& cell) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(cell), {{" ", "_"}});
}

// The separator is the commonest one in the header.
absl::StatusOr<std::vector<CsvRow>> ParseTable(const std::string& file_name,
                                               const std::string& text) {
  const size_t time = Keyword(text).find(kTime);
  const std::string header = text.substr(0, text.find_first_of("\r\n", time));
  char separator = ',';
  for (const char other : {';', '\t', '|'}) {
    if (std::ranges::count(header, other) > std::ranges::count(header, separator))
      separator = other;
  }
  HONE_ASSIGN_OR_RETURN(std::vector<CsvRow> table, ParseCsv(file_name, text, separator));
  if (table.empty()) return Invalid(file_name, ":1: the file is empty");
  for (std::string& name : table.front().cells) name = Keyword(name);
  return table;
}

absl::Status CheckHeader(const std::vector<std::string>& names) {
  if (std::ranges::count(names, kTime) == 0) {
    return Invalid("no time_ms column; the first row must name the parameters and time_ms");
  }
  for (const std::string& name : names) {
    if (!name.empty() && std::ranges::count(names, name) > 1) {
      return Invalid("two columns are named \"", name, "\" (case is ignored); rename one");
    }
  }
  return absl::OkStatus();
}

std::optional<double> ParseNumber(const std::string& cell) {
  double number = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number)) return std::nullopt;
  return number;
}

// Whether the comma in a number such as 1,234 could separate thousands.
bool MayGroupThousands(const std::string& cell) {
  constexpr size_t kGroup = 3;
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= kGroup && cell.size() == comma + 1 + kGroup && cell[0] != '0';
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

// Spreadsheets and data frames turn 16 into 16.0, and 1 into TRUE.
std::string CanonicalText(const std::string& cell) {
  if (Keyword(cell) == "true") return "1";
  if (Keyword(cell) == "false") return "0";
  if (int64_t integer = 0; absl::SimpleAtoi(cell, &integer)) return absl::StrCat(integer);
  const std::optional<double> number = ParseNumber(cell);
  if (!number || !std::isfinite(*number)) return cell;
  if (*number == std::floor(*number) && std::abs(*number) < kMaxExactInteger) {
    return absl::StrCat(static_cast<int64_t>(*number));
  }
  return expr::Value(*number).Text();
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
    if (cell.empty() || name == "compile_ms") continue;
    if (name.empty()) return Invalid("column ", column + 1, " has no name; name or remove it");
    if (name == kTime) {
      time = cell;
    } else if (name == "status") {
      status = cell;
    } else if (name == "strategy") {
      trial.strategy = cell;
    } else {
      trial.params[name] = CanonicalText(cell);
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
  std::vector<RecordedRow> rows;
  for (size_t i = 1; i < table.size(); ++i) {
    HONE_ASSIGN_OR_RETURN(PastTrial trial,
                          At(where(table[i]), ParseTrial(header.cells, table[i].cells)));
    rows.push_back({table[i].line, std::move(trial)});
  }
  return rows;
}

}  // namespace hone
