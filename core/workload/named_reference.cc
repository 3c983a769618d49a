#include "core/workload/named_reference.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/space/space.h"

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

absl::StatusOr<NamedReference> ParseDescription(const Workload& workload, const std::string& text) {
  if (!workload.lacks_reference()) {
    return Invalid(workload.name, " has a reference or expected data already");
  }
  NamedReference named{.text = text};
  if (text == "default") return named;
  const std::vector<Strategy>& strategies = workload.strategies;
  for (const absl::string_view piece : absl::StrSplit(text, ',')) {
    const std::vector<std::string> sides = absl::StrSplit(piece, absl::MaxSplits('=', 1));
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sides.size() == 2) {
      if (named.params.emplace(name, absl::StripAsciiWhitespace(sides[1])).second) continue;
      return Invalid(name, " is given twice");
    }
    const auto strategy = std::ranges::find(strategies, name, &Strategy::name);
    if (strategy == strategies.end() || named.strategy) {
      return Invalid("write default, or [STRATEGY,]NAME=VALUE,...; \"", name,
                     "\" is not its one strategy", Suggestion(name, NamesOf(strategies)));
    }
    named.strategy = static_cast<int>(strategy - strategies.begin());
  }
  if (!named.strategy) {
    const auto fitting = std::ranges::find_if(
        strategies, [&](const Strategy& each) { return HasParameters(each, named.params).ok(); });
    named.strategy =
        fitting == strategies.end() ? 0 : static_cast<int>(fitting - strategies.begin());
  }
  HONE_RETURN_IF_ERROR(HasParameters(strategies[*named.strategy], named.params));
  return named;
}

}  // namespace

absl::StatusOr<NamedReference> ParseNamedReference(const Workload& workload,
                                                   const std::string& text) {
  return At("--reference " + text, ParseDescription(workload, text));
}

}  // namespace hone
