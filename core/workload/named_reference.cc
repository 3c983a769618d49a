#include "core/workload/named_reference.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/space/space.h"
#include "core/workload/describe.h"

namespace hone {
namespace {

absl::Status HasParameters(const Strategy& strategy, const Params& params) {
  for (const auto& [name, text] : params) {
    if (std::ranges::count(strategy.parameters, name, &ParameterSpec::name) > 0) continue;
    return Invalid("strategy ", strategy.name, " has no parameter \"", name, "\"",
                   Suggestion(name, NamesOf(strategy.parameters)));
  }
  return absl::OkStatus();
}

// The position of the strategy called `name`, which must have the parameters. An empty name means
// the first that has them.
absl::StatusOr<int> FindStrategy(const std::vector<Strategy>& strategies, const std::string& name,
                                 const Params& params) {
  const auto found = std::ranges::find_if(strategies, [&](const Strategy& each) {
    return name.empty() ? HasParameters(each, params).ok() : each.name == name;
  });
  if (found == strategies.end() && !name.empty()) {
    return Invalid("unknown strategy \"", name, "\"", Suggestion(name, NamesOf(strategies)));
  }
  const int position = found == strategies.end() ? 0 : static_cast<int>(found - strategies.begin());
  HONE_RETURN_IF_ERROR(HasParameters(strategies[position], params));
  return position;
}

absl::StatusOr<NamedReference> ParseDescription(const Workload& workload, const std::string& text) {
  if (!workload.lacks_reference()) {
    return Invalid(workload.name, " has a reference or expected data already");
  }
  NamedReference named{.text = text};
  if (text == "default") return named;
  std::string strategy;
  for (const absl::string_view piece : absl::StrSplit(text, ',')) {
    const std::vector<std::string> sides = absl::StrSplit(piece, absl::MaxSplits('=', 1));
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sides.size() == 2) {
      if (named.params.emplace(name, absl::StripAsciiWhitespace(sides[1])).second) continue;
      return Invalid(name, " is given twice");
    }
    if (name.empty() || !strategy.empty()) {
      return Invalid("write default, or [STRATEGY,]NAME=VALUE,...; \"", name,
                     "\" is not its one strategy");
    }
    strategy = name;
  }
  HONE_ASSIGN_OR_RETURN(named.strategy, FindStrategy(workload.strategies, strategy, named.params));
  return named;
}

}  // namespace

absl::StatusOr<NamedReference> ParseNamedReference(const Workload& workload,
                                                   const std::string& text) {
  return At("--reference " + text, ParseDescription(workload, text));
}

absl::StatusOr<Candidate> FindByName(
    const Study& study, const std::string& strategy,
    const google::protobuf::Map<std::string, std::string>& values) {
  if (strategy.empty() && values.empty()) return study.default_candidate();
  const Params params(values.begin(), values.end());
  const std::vector<Strategy>& strategies = study.workload().strategies;
  // A whole candidate may have a band count, which is no parameter of its strategy.
  for (const Strategy& each : strategies) {
    if (!strategy.empty() && strategy != each.name) continue;
    if (const std::optional<Candidate> whole = study.Find(each.key, params)) return *whole;
  }
  HONE_ASSIGN_OR_RETURN(const int position, FindStrategy(strategies, strategy, params));
  const std::string text = CandidateText(strategies[position].name, values);
  return FindNamed(study, {.text = text, .strategy = position, .params = params}, "");
}

}  // namespace hone
