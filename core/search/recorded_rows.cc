#include "core/search/recorded_rows.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/expr/value.h"

namespace hone {
namespace {

constexpr double kMaxExactInteger = 0x1p53;

}  // namespace

void RecordedRows::Add(int line, const PastTrial& trial) {
  const int position = static_cast<int>(rows_.size());
  rows_.push_back({line, trial.seconds});
  if (!status_.ok()) return;
  StrategyRows& strategy = strategies_[trial.strategy];
  if (strategies_.size() > kMaxItems) {
    status_ = Invalid(file_name_, ": a file may name at most ", kMaxItems, " strategies");
  }
  strategy.members.push_back(position);
  for (const auto& [name, text] : trial.params) {
    Column& column = strategy.columns[name];
    column.cells.push_back(column.numbers.try_emplace(text, column.numbers.size()).first->second);
    if (column.cells.size() < strategy.members.size())
      NoteEmpty(rows_[strategy.members[0]].line, name);
  }
  for (const auto& [name, column] : strategy.columns) {
    if (column.cells.size() < strategy.members.size()) NoteEmpty(line, name);
  }
}

void RecordedRows::NoteEmpty(int line, const std::string& parameter) {
  status_.Update(Invalid(file_name_, ":", line, ": parameter \"", parameter,
                         "\" is empty here but not in the strategy's other rows"));
}

std::string RecordedName(const std::string& name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{" ", "_"}});
}

// Spreadsheets and data frames turn 16 into 16.0, and 1 into TRUE.
std::string RecordedValue(const std::string& text) {
  if (RecordedName(text) == "true") return "1";
  if (RecordedName(text) == "false") return "0";
  const expr::Value value = expr::Value::FromText(text);
  if (value.is_float() && value.as_double() == std::floor(value.as_double()) &&
      std::abs(value.as_double()) < kMaxExactInteger) {
    return absl::StrCat(static_cast<int64_t>(value.as_double()));
  }
  return value.Text();
}

}  // namespace hone
