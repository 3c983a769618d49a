#include "core/workload/planning/band_space.h"

#include <map>
#include <utility>

#include "core/base/status.h"

namespace hone {
namespace {

struct SizeCondition {
  std::string text;
  std::string where;
};

// Returns the conditions on a candidate that depend on the size in `slot`.
std::vector<SizeCondition> ConditionsOn(const Strategy& strategy, int slot) {
  std::vector<SizeCondition> conditions;
  for (const Formula& formula : strategy.constraints) {
    if (!UsesSlot(formula.expression, slot)) continue;
    conditions.push_back({formula.expression.text(), formula.where});
  }
  for (const ParameterSpec& parameter : strategy.parameters) {
    const auto* values = std::get_if<Formula>(&parameter.values);
    if (values == nullptr || !UsesSlot(values->expression, slot)) continue;
    conditions.push_back(
        {absl::StrCat(parameter.name, " in (", values->expression.text(), ")"), values->where});
  }
  return conditions;
}

}  // namespace

// Each band size gets its own fixed slot. Every condition is parsed once for each band size, with
// the split size's name bound to that slot.
absl::StatusOr<Space> BuildBandedSpace(const Banding& banding, const Strategy& strategy,
                                       const Sizes& sizes, std::vector<Parameter> parameters,
                                       expr::List fixed) {
  Parameter band_count{.name = kBandsParameter};
  std::map<int64_t, size_t> slot_of_size;
  for (const int64_t count : banding.counts()) {
    band_count.values.emplace_back(count);
    for (const int64_t size : banding.SizesOf(count)) {
      if (slot_of_size.emplace(size, fixed.size()).second) fixed.emplace_back(size);
    }
  }
  parameters.push_back(std::move(band_count));
  std::vector<std::string> names = FixedNames(sizes);
  names.resize(fixed.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);

  std::vector<Constraint> constraints;
  const auto add = [&](const std::string& text, const std::string& where) {
    HONE_ASSIGN_OR_RETURN(expr::Expression test, At(where, expr::Expression::Parse(text, names)));
    constraints.push_back({std::move(test), where});
    return absl::OkStatus();
  };
  for (const Formula& formula : strategy.constraints) {
    HONE_RETURN_IF_ERROR(add(formula.expression.text(), formula.where));
  }
  const std::vector<SizeCondition> conditions = ConditionsOn(strategy, banding.slot());
  const std::string size_name = std::exchange(names[banding.slot()], "");
  for (const int64_t count : banding.counts()) {
    for (const int64_t size : banding.SizesOf(count)) {
      names[slot_of_size[size]] = size_name;
      for (const auto& [text, where] : conditions) {
        HONE_RETURN_IF_ERROR(
            add(absl::StrCat(kBandsParameter, " != ", count, " or (", text, ")"), where));
      }
      names[slot_of_size[size]].clear();
    }
  }
  return Space::Build(strategy.name, std::move(parameters), constraints, std::move(fixed));
}

}  // namespace hone
