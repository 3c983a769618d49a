#include "daemon/search/recorded_space.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "daemon/exchange/unpack.h"
#include "daemon/expr/value.h"
#include "daemon/search/recorded_rows.h"
#include "daemon/search/searcher.h"
#include "daemon/space/space.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

constexpr size_t kMaxStrategies = 256;

// For each parameter's name, the position of each of its values' texts.
using Positions = std::map<std::string, std::map<std::string, uint32_t>>;

// Numbers ascend, and strings follow them.
bool Precedes(const expr::Value& a, const expr::Value& b) {
  const auto key = [](const expr::Value& value) {
    return std::tuple(value.is_string(), value.is_number() ? value.as_double() : 0, value.Text());
  };
  return key(a) < key(b);
}

// Lists the values that `positions` names, in order, and fills in their positions.
std::vector<Parameter> SortValues(Positions& positions) {
  std::vector<Parameter> parameters;
  for (auto& [name, texts] : positions) {
    std::vector<std::pair<expr::Value, uint32_t*>> values;
    for (auto& [text, position] : texts)
      values.emplace_back(expr::Value::FromText(text), &position);
    std::ranges::sort(values, [](auto& a, auto& b) { return Precedes(a.first, b.first); });
    parameters.push_back({.name = name});
    for (const auto& [value, position] : values) {
      *position = static_cast<uint32_t>(parameters.back().values.size());
      parameters.back().values.push_back(value);
    }
  }
  return parameters;
}

// Adds the strategy whose rows are those at `members`. Where repeats are allowed, the first counts.
absl::Status AddStrategy(const std::string& file_name, const std::vector<RecordedRow>& rows,
                         const std::vector<int>& members, bool allows_repeats,
                         RecordedSpace& recorded) {
  Positions positions;
  for (const int member : members) {
    for (const auto& [name, text] : rows[member].trial.params) positions[name][text] = 0;
  }
  std::vector<Parameter> parameters = SortValues(positions);
  std::vector<Choice> choices;
  for (const int member : members) {
    const auto& [line, trial] = rows[member];
    Candidate candidate{.strategy = static_cast<int>(recorded.spaces.size())};
    for (const auto& [name, texts] : positions) {
      if (!trial.params.contains(name)) {
        return Invalid(file_name, ":", line, ": parameter \"", name,
                       "\" is empty here but not in the strategy's other rows");
      }
      candidate.choice.push_back(texts.at(trial.params.at(name)));
    }
    const auto [entry, added] = recorded.results.insert({candidate, {member, trial.seconds}});
    if (!added && allows_repeats) continue;
    if (!added) {
      return Invalid(file_name, ":", line, ": the same candidate as on line ",
                     rows[entry->second.row].line, "; keep one of the two");
    }
    if (trial.seconds) recorded.best_seconds = std::min(recorded.best_seconds, *trial.seconds);
    choices.push_back(std::move(candidate.choice));
  }
  std::ranges::sort(choices);
  recorded.spaces.push_back(Space::OfChoices(rows[members.front()].trial.strategy,
                                             std::move(parameters), std::move(choices)));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RecordedSpace> ParseRecordedSpace(const std::string& file_name, std::string bytes) {
  HONE_ASSIGN_OR_RETURN(const std::string text,
                        At(file_name, UnpackText(std::move(bytes), kMaxRecordedBytes)));
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  const bool is_t4 = absl::StartsWith(start, "{") || absl::EndsWithIgnoreCase(file_name, ".json");
  HONE_ASSIGN_OR_RETURN(const std::vector<RecordedRow> rows,
                        (is_t4 ? ParseT4Rows : ParseRecordedRows)(file_name, text));
  RecordedSpace recorded{.best_seconds = std::numeric_limits<double>::infinity()};
  std::map<std::string, std::vector<int>> strategies;
  for (int row = 0; row < std::ssize(rows); ++row)
    strategies[rows[row].trial.strategy].push_back(row);
  if (strategies.size() > kMaxStrategies) {
    return Invalid(file_name, ": a file may name at most ", kMaxStrategies, " strategies");
  }
  for (const auto& [name, members] : strategies) {
    // Tuners that visit a candidate twice write it twice; in a table, that is more likely a slip.
    HONE_RETURN_IF_ERROR(AddStrategy(file_name, rows, members, /*allows_repeats=*/is_t4, recorded));
  }
  if (std::isinf(recorded.best_seconds)) {
    return Invalid(file_name, ": no successful row; at least one must have a time");
  }
  return recorded;
}

PastStudy ToPastStudy(const RecordedSpace& recorded) {
  PastStudy study;
  for (const auto& [candidate, result] : recorded.results) {
    const Space& space = recorded.spaces[candidate.strategy];
    study.push_back({space.name(), space.ToParams(candidate.choice), result.seconds});
  }
  return study;
}

}  // namespace hone
