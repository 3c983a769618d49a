#include "core/space/space.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/base/status.h"
#include "core/space/part.h"

namespace hone {

struct Space::Contents {
  std::string name;
  std::shared_ptr<const SpaceDefinition> definition;
  std::vector<SpacePart> parts;
  std::vector<Constraint> constraints;
  std::string why_empty;
  int64_t build_steps = 0;
};

namespace {

// This is about a second of work, for a whole space.
constexpr int64_t kStepBudget = 160'000'000;

struct ParameterGroup {
  std::vector<int> members;
  std::vector<Constraint> constraints;
};

// Groups the parameters that `constraints` link. Each constraint uses at least one parameter.
std::map<int, ParameterGroup> GroupParameters(const SpaceDefinition& definition,
                                              const std::vector<Constraint>& constraints) {
  const int offset = static_cast<int>(definition.fixed.size());
  std::vector<int> group_of(definition.parameters.size());
  std::iota(group_of.begin(), group_of.end(), 0);
  for (const Constraint& constraint : constraints) {
    const std::vector<int> slots = constraint.test.Slots();
    for (const int slot : slots) {
      if (slot < offset) continue;
      const int from = group_of[slot - offset];
      const int to = group_of[slots.back() - offset];
      std::ranges::replace(group_of, from, to);
    }
  }
  std::map<int, ParameterGroup> groups;
  for (int k = 0; k < std::ssize(group_of); ++k) groups[group_of[k]].members.push_back(k);
  for (const Constraint& constraint : constraints) {
    groups[group_of[constraint.test.Slots().back() - offset]].constraints.push_back(constraint);
  }
  return groups;
}

std::optional<uint32_t> FindValue(const Parameter& parameter, const std::string& text) {
  const expr::Value wanted = expr::Value::FromText(text);
  const auto found = std::ranges::find_if(parameter.values, [&](const expr::Value& value) {
    if (value.is_int()) return wanted.is_int() && wanted.as_int() == value.as_int();
    return value.is_string() ? value.as_string() == text : value.Text() == text;
  });
  if (found == parameter.values.end()) return std::nullopt;
  return found - parameter.values.begin();
}

}  // namespace

absl::StatusOr<Space> Space::Build(std::string name, std::vector<Parameter> parameters,
                                   const std::vector<Constraint>& constraints, expr::List fixed,
                                   Listing listing) {
  auto data = std::make_shared<Contents>();
  data->name = std::move(name);
  data->definition = std::make_shared<const SpaceDefinition>(
      SpaceDefinition{std::move(parameters), std::move(fixed)});
  const SpaceDefinition& definition = *data->definition;
  const auto empty = [&](std::string why) {
    data->why_empty = std::move(why);
    return Space(data);
  };

  for (const Constraint& constraint : constraints) {
    for (const expr::Expression& test : constraint.test.Conjuncts()) {
      const std::vector<int> slots = test.Slots();
      if (!slots.empty() && slots.back() >= std::ssize(definition.fixed)) {
        data->constraints.push_back({test, constraint.where});
        continue;
      }
      const std::string what = absl::StrCat(constraint.where, ": constraint \"", test.text(), "\"");
      HONE_ASSIGN_OR_RETURN(const expr::Value holds,
                            hone::At(what, test.Evaluate(definition.fixed)));
      if (!holds.Truth()) return empty(what + " rules out every candidate");
    }
  }
  for (const Parameter& parameter : definition.parameters) {
    if (parameter.values.empty()) return empty("parameter " + parameter.name + " has no values");
  }

  int64_t step_budget = kStepBudget;
  for (auto& [id, group] : GroupParameters(definition, data->constraints)) {
    HONE_ASSIGN_OR_RETURN(SpacePart part,
                          SpacePart::Build(data->definition, std::move(group.members),
                                           std::move(group.constraints), listing, step_budget));
    data->build_steps = kStepBudget - step_budget;
    if (part.size() == 0) return empty(part.why_empty());
    data->parts.push_back(std::move(part));
    HONE_RETURN_IF_ERROR(CheckCost({Space(data)}));
  }
  return Space(data);
}

expr::List WithChosenValues(expr::List slots, absl::Span<const Parameter> parameters,
                            const SpaceChoice& choice) {
  for (size_t k = 0; k < parameters.size(); ++k) slots.push_back(parameters[k].values[choice[k]]);
  return slots;
}

absl::Status CheckCost(absl::Span<const Space> spaces) {
  int64_t steps = 0;
  int64_t bytes = 0;
  for (const Space& space : spaces) {
    steps += space.build_steps();
    bytes += space.memory_bytes();
  }
  if (steps <= kMaxSpaceSteps && bytes <= kMaxSpaceBytes) return absl::OkStatus();
  return Invalid("listing the valid candidates takes more than the limit of ",
                 steps > kMaxSpaceSteps ? absl::StrCat(kMaxSpaceSteps, " steps")
                                        : absl::StrCat(kMaxSpaceBytes >> 20, " MiB"),
                 "; shorten the value lists, or divide the strategies between workloads");
}

Space Space::OfRows(std::string name, std::vector<Parameter> parameters, size_t count,
                    std::vector<uint32_t> rows) {
  auto data = std::make_shared<Contents>();
  data->name = std::move(name);
  data->definition =
      std::make_shared<const SpaceDefinition>(SpaceDefinition{std::move(parameters), {}});
  data->parts.push_back(SpacePart::OfRows(data->definition, count, std::move(rows)));
  if (count == 0) data->why_empty = "it has no candidates";
  return Space(data);
}

const std::string& Space::name() const { return data_->name; }
const std::vector<Parameter>& Space::parameters() const { return data_->definition->parameters; }
const std::vector<Constraint>& Space::constraints() const { return data_->constraints; }
const expr::List& Space::fixed_values() const { return data_->definition->fixed; }
const std::string& Space::why_empty() const { return data_->why_empty; }
int64_t Space::build_steps() const { return data_->build_steps; }
bool Space::listed() const { return std::ranges::all_of(data_->parts, &SpacePart::listed); }

double Space::size() const {
  double size = data_->why_empty.empty() ? 1 : 0;
  for (const SpacePart& part : data_->parts) size *= part.size();
  return size;
}

int64_t Space::memory_bytes() const {
  size_t total = 0;
  for (const Parameter& parameter : parameters())
    total += parameter.values.size() * sizeof(expr::Value);
  for (const SpacePart& part : data_->parts) total += part.memory_bytes();
  return static_cast<int64_t>(total);
}

SpaceChoice Space::First() const {
  SpaceChoice choice(parameters().size());
  for (const SpacePart& part : data_->parts) part.Set(0, choice);
  return choice;
}

SpaceChoice Space::At(uint64_t index) const {
  SpaceChoice choice(parameters().size());
  for (const SpacePart& part : std::views::reverse(data_->parts)) {
    const auto size = static_cast<uint64_t>(part.size());
    part.Set(index % size, choice);
    index /= size;
  }
  return choice;
}

SpaceChoice Space::Sample(Rng& rng) const {
  SpaceChoice choice(parameters().size());
  for (const SpacePart& part : data_->parts) part.Sample(rng, choice);
  return choice;
}

bool Space::Contains(const SpaceChoice& choice) const {
  const auto in_range = [](uint32_t position, const Parameter& parameter) {
    return position < parameter.values.size();
  };
  return data_->why_empty.empty() && std::ranges::equal(choice, parameters(), in_range) &&
         std::ranges::all_of(data_->parts,
                             [&](const SpacePart& part) { return part.Contains(choice); });
}

Params Space::ToParams(const SpaceChoice& choice) const {
  Params params;
  for (size_t k = 0; k < choice.size(); ++k) {
    params[parameters()[k].name] = parameters()[k].values[choice[k]].Text();
  }
  return params;
}

std::optional<SpaceChoice> Space::Find(const Params& params) const {
  if (params.size() != parameters().size()) return std::nullopt;
  SpaceChoice choice;
  for (const Parameter& parameter : parameters()) {
    const auto text = params.find(parameter.name);
    if (text == params.end()) return std::nullopt;
    const std::optional<uint32_t> position = FindValue(parameter, text->second);
    if (!position) return std::nullopt;
    choice.push_back(*position);
  }
  if (!Contains(choice)) return std::nullopt;
  return choice;
}

}  // namespace hone
