#include "core/range/bound_member.h"

#include <algorithm>

#include "core/expr/tree.h"

namespace hone {
namespace {

// Whether the node gives a list of one item, whatever its names' values are.
bool HasOneItem(const expr::SyntaxNode& node) {
  if (node.op == expr::Op::kIf) return HasOneItem(node.operands[1]) && HasOneItem(node.operands[2]);
  return node.op == expr::Op::kMakeList && node.operands.size() == 1;
}

// Gives null unless the parameter's values depend on the sizes.
const Formula* SizedValues(const Workload& workload, const ParameterSpec& parameter) {
  const auto* formula = std::get_if<Formula>(&parameter.values);
  const auto is_used = [&](const auto& size) {
    return UsesSlot(formula->expression, SlotOf(workload.default_sizes, size.first));
  };
  return formula != nullptr && std::ranges::any_of(workload.default_sizes, is_used) ? formula
                                                                                    : nullptr;
}

bool FollowsSizes(const Workload& workload, const ParameterSpec& parameter) {
  const Formula* values = SizedValues(workload, parameter);
  return values != nullptr && HasOneItem(values->expression.root());
}

// An expression that has no value gives 0, which is neither true nor a list.
expr::Value ValueOrZero(const expr::Expression& expression, const expr::List& slots) {
  int64_t steps = 0;
  return expression.Evaluate(slots, {}, &steps).value_or(expr::Value());
}

std::optional<expr::Value> FindText(const expr::List& values, const std::string& text) {
  const expr::Value wanted = expr::Value::FromText(text);
  const auto found = std::ranges::find_if(values, [&](const expr::Value& value) {
    if (value.is_int()) return wanted.is_int() && wanted.as_int() == value.as_int();
    return !value.is_list() && value.Text() == text;
  });
  return found == values.end() ? std::nullopt : std::optional(*found);
}

bool RaceCheckReaches(const v1::VerifiedVariant& variant, const Sizes& sizes) {
  const v1::RaceCheck& check = variant.verification().race_check();
  if (check.result() != v1::RACE_CHECK_RESULT_PASSED) return true;
  return std::ranges::all_of(sizes, [&](const auto& size) {
    const auto asked = variant.sizes().find(size.first);
    const auto ran = check.sizes().find(size.first);
    return asked != variant.sizes().end() &&
           (size.second <= asked->second ||
            (ran != check.sizes().end() && ran->second < asked->second));
  });
}

}  // namespace

bool HasRanges(const Study& study) {
  return !RulesOf(study.objective()).Measure().uses_bands && !study.workload().caller;
}

Member MemberOf(const Study& study, const Candidate& candidate) {
  Member member{candidate.strategy, study.ParamsOf(candidate)};
  for (const ParameterSpec& parameter : study.StrategyOf(candidate).parameters) {
    if (FollowsSizes(study.workload(), parameter)) member.params.erase(parameter.name);
  }
  return member;
}

std::optional<Member> MemberOf(const Workload& workload, const v1::Member& message) {
  const auto found = std::ranges::find(workload.strategies, message.strategy_key(), &Strategy::key);
  if (found == workload.strategies.end()) return std::nullopt;
  return Member{static_cast<int>(found - workload.strategies.begin()),
                {message.params().begin(), message.params().end()}};
}

v1::Member Describe(const Workload& workload, const Member& member) {
  v1::Member message;
  message.set_strategy(workload.strategies[member.strategy].name);
  message.set_strategy_key(workload.strategies[member.strategy].key);
  message.mutable_params()->insert(member.params.begin(), member.params.end());
  return message;
}

bool IsTrialOf(const v1::Member& member, const std::string& strategy_key, const Params& params) {
  return member.strategy_key() == strategy_key &&
         std::ranges::includes(params, Params(member.params().begin(), member.params().end()));
}

const v1::VerifiedVariant* FindVariant(const v1::Member& member, const Params& params) {
  const auto found = std::ranges::find(member.variants(), params, [](const auto& variant) {
    return Params(variant.params().begin(), variant.params().end());
  });
  return found == member.variants().end() ? nullptr : &*found;
}

bool NeedsFullChecks(const v1::Member& member, const Params& params) {
  return member.variants_size() < kMostVariants && FindVariant(member, params) == nullptr;
}

const v1::VerifiedVariant* FindRaceCheck(const v1::Member& member, const Params& params,
                                         const Sizes& sizes) {
  if (NeedsFullChecks(member, params)) return nullptr;
  const v1::VerifiedVariant* own = FindVariant(member, params);
  for (const v1::VerifiedVariant& variant : member.variants()) {
    if ((own == nullptr || own == &variant) && RaceCheckReaches(variant, sizes)) return &variant;
  }
  return nullptr;
}

std::optional<BoundMember> BoundMember::Create(const Workload& workload, const v1::Device& device,
                                               const Member& member) {
  BoundMember bound;
  bound.strategy_ = &workload.strategies[member.strategy];
  expr::List& slots = bound.slots_ = FixedValues(workload.default_sizes, device);
  bound.first_size_ = slots.size() - workload.default_sizes.size();
  std::vector<bool> varies(bound.first_size_, false);
  varies.resize(slots.size(), true);

  size_t used_count = 0;
  for (const ParameterSpec& parameter : bound.strategy_->parameters) {
    std::optional<std::string> text;
    if (!FollowsSizes(workload, parameter)) {
      if (!member.params.contains(parameter.name)) return std::nullopt;
      text = member.params.at(parameter.name);
      ++used_count;
    }
    const Formula* sized = SizedValues(workload, parameter);
    varies.push_back(sized != nullptr);
    if (sized != nullptr) {
      bound.sized_parameters_.push_back({sized, slots.size(), text});
      slots.emplace_back();
      continue;
    }
    const auto* formula = std::get_if<Formula>(&parameter.values);
    const expr::Value values = formula != nullptr
                                   ? ValueOrZero(formula->expression, slots)
                                   : expr::Value(std::get<expr::List>(parameter.values));
    const auto value = values.is_list() ? FindText(values.as_list(), *text) : std::nullopt;
    if (!value) return std::nullopt;
    slots.push_back(*value);
  }
  if (used_count != member.params.size()) return std::nullopt;

  for (const Formula& constraint : bound.strategy_->constraints) {
    for (const expr::Expression& test : constraint.expression.Conjuncts()) {
      if (std::ranges::any_of(test.Slots(), [&](int slot) -> bool { return varies[slot]; })) {
        bound.sized_constraints_.push_back(test);
      } else if (!ValueOrZero(test, slots).Truth()) {
        return std::nullopt;
      }
    }
  }
  return bound;
}

std::optional<expr::List> BoundMember::SlotsAt(std::span<const int64_t> sizes) const {
  expr::List slots = slots_;
  for (size_t k = 0; k < sizes.size(); ++k) slots[first_size_ + k] = expr::Value(sizes[k]);
  for (const auto& [formula, slot, text] : sized_parameters_) {
    const expr::Value values = ValueOrZero(formula->expression, slots);
    if (!values.is_list()) return std::nullopt;
    const auto value = text ? FindText(values.as_list(), *text) : values.as_list()[0];
    if (!value || value->is_list()) return std::nullopt;
    slots[slot] = *value;
  }
  for (const expr::Expression& test : sized_constraints_) {
    if (!ValueOrZero(test, slots).Truth()) return std::nullopt;
  }
  return slots;
}

std::vector<std::string> BoundMember::SizedValuesIn(const expr::List& slots) const {
  std::vector<std::string> values;
  for (const SizedParameter& each : sized_parameters_) values.push_back(slots[each.slot].Text());
  return values;
}

Params BoundMember::ParamsIn(const expr::List& slots) const {
  Params params;
  size_t slot = slots.size() - strategy_->parameters.size();
  for (const ParameterSpec& each : strategy_->parameters) params[each.name] = slots[slot++].Text();
  return params;
}

}  // namespace hone
