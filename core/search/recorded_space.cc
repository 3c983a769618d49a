#include "core/search/recorded_space.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/expr/value.h"
#include "core/search/recorded_rows.h"
#include "core/search/scores.h"

namespace hone {
namespace {

// Numbers ascend, and strings follow them.
bool Precedes(const expr::Value& a, const expr::Value& b) {
  const auto key = [](const expr::Value& value) {
    return std::tuple(value.is_string(), value.is_number() ? value.as_double() : 0, value.Text());
  };
  return key(a) < key(b);
}

// Lists the column's values in order, and changes its cells to positions in that list.
expr::List SortValues(RecordedRows::Column& column) {
  std::vector<std::pair<expr::Value, uint32_t>> numbered;
  for (const auto& [text, number] : std::exchange(column.numbers, {})) {
    numbered.emplace_back(expr::Value::FromText(text), number);
  }
  std::ranges::sort(numbered, [](auto& a, auto& b) { return Precedes(a.first, b.first); });
  expr::List values;
  std::vector<uint32_t> positions(numbered.size());
  for (auto& [value, number] : numbered) {
    positions[number] = static_cast<uint32_t>(values.size());
    values.push_back(std::move(value));
  }
  for (uint32_t& cell : column.cells) cell = positions[cell];
  return values;
}

// Adds one strategy's space and results. If `allows_repeats`, a candidate's first row counts.
absl::Status AddStrategy(const std::string& file_name,
                         const std::deque<RecordedRows::RowResult>& rows, const std::string& name,
                         RecordedRows::StrategyRows strategy, bool allows_repeats,
                         RecordedSpace& recorded) {
  std::vector<Parameter> parameters;
  const size_t width = strategy.columns.size();
  std::vector<uint32_t> cells(width * strategy.members.size());
  for (auto& [parameter, column] : strategy.columns) {
    const size_t at = parameters.size();
    parameters.push_back({parameter, SortValues(column)});
    for (size_t k = 0; k < column.cells.size(); ++k) cells[k * width + at] = column.cells[k];
    column = {};
  }
  const auto choice = [&](size_t k) {
    return absl::MakeConstSpan(cells).subspan(k * width, width);
  };
  std::vector<uint32_t> order(strategy.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::less(), choice);

  std::vector<RecordedSpace::Entry>& results = recorded.results.emplace_back();
  results.reserve(order.size());
  std::vector<uint32_t> sorted;
  sorted.reserve(cells.size());
  for (size_t k = 0; k < order.size(); ++k) {
    const int member = strategy.members[order[k]];
    const auto& [line, seconds] = rows[member];
    if (k > 0 && choice(order[k]) == choice(order[k - 1])) {
      if (allows_repeats) continue;
      return Invalid(file_name, ":", line, ": the same candidate as on line ",
                     rows[results.back().row].line, "; keep one of the two");
    }
    results.push_back({member, seconds});
    sorted.insert(sorted.end(), choice(order[k]).begin(), choice(order[k]).end());
    if (seconds) recorded.best_seconds = std::min(recorded.best_seconds, *seconds);
  }
  recorded.spaces.push_back(
      Space::OfRows(name, std::move(parameters), results.size(), std::move(sorted)));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RecordedSpace> ParseRecordedSpace(const std::string& file_name, std::string bytes) {
  HONE_ASSIGN_OR_RETURN(const std::string text, DecodeText(file_name, std::move(bytes)));
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  const bool is_t4 = absl::StartsWith(start, "{") || absl::EndsWithIgnoreCase(file_name, ".json");
  HONE_ASSIGN_OR_RETURN(RecordedRows rows, (is_t4 ? ParseT4Rows : ParseCsvRows)(file_name, text));
  HONE_RETURN_IF_ERROR(rows.status());
  RecordedSpace recorded{.best_seconds = std::numeric_limits<double>::infinity()};
  for (auto& [name, strategy] : rows.strategies()) {
    // Tuners write a candidate twice if they visit it twice. In CSV a repeat is likelier a mistake.
    HONE_RETURN_IF_ERROR(AddStrategy(file_name, rows.rows(), name, std::move(strategy),
                                     /*allows_repeats=*/is_t4, recorded));
  }
  if (std::isinf(recorded.best_seconds)) {
    return Invalid(file_name, ": no successful row; at least one must have a time");
  }
  return recorded;
}

const RecordedSpace::Entry& RecordedSpace::ResultOf(const Candidate& candidate) const {
  const std::vector<Entry>& own = results[candidate.strategy];
  return *std::ranges::partition_point(own, [&](const Entry& result) {
    return spaces[candidate.strategy].At(&result - own.data()) < candidate.choice;
  });
}

PastStudy ToPastStudy(const RecordedSpace& recorded) {
  PastStudy study;
  for (size_t k = 0; k < recorded.spaces.size(); ++k) {
    const Space& space = recorded.spaces[k];
    std::vector<double> speeds;
    for (const RecordedSpace::Entry& result : recorded.results[k])
      speeds.push_back(Speed(result.seconds));
    std::vector<size_t> kept = Representatives(speeds, kModelledPastTrials);
    std::ranges::sort(kept);
    for (const size_t index : kept) {
      study.push_back(
          {space.name(), space.ToParams(space.At(index)), recorded.results[k][index].seconds});
    }
  }
  return study;
}

}  // namespace hone
