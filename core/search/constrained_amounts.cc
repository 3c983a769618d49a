#include "core/search/constrained_amounts.h"

#include <algorithm>
#include <cmath>

#include "core/expr/tree.h"

namespace hone {
namespace {

using expr::Op;

// These keep a long list of long constraints from slowing the search down.
constexpr size_t kMostExamined = 64;
constexpr size_t kMostAmounts = 12;
constexpr int kMostNodes = 100;
// This many random choices show each amount's range, and which amounts are proportional.
constexpr int kSampleCount = 256;
constexpr double kRoundingError = 1e-6;

// Whether the expression only does a little arithmetic, and reads no list, which might be long. A
// remainder measures nothing.
bool IsAmount(const expr::Expression& expression, const expr::List& fixed_values) {
  const auto is_plain = [&](const expr::SyntaxNode& node) {
    if (node.op == Op::kConstant) return !node.constant.is_list();
    if (node.op == Op::kName)
      return node.id >= std::ssize(fixed_values) || !fixed_values[node.id].is_list();
    return node.op == Op::kMin || node.op == Op::kMax || expr::IsArithmetic(node.op);
  };
  int node_count = 0;
  return expression.root().op != Op::kModulo &&
         !expr::Any(expression.root(), [&](const expr::SyntaxNode& node) {
           return !is_plain(node) || ++node_count > kMostNodes;
         });
}

bool JoinsParameters(const expr::Expression& expression, const Space& space) {
  const auto varies = [&](int slot) {
    const auto parameter = slot - std::ssize(space.fixed_values());
    return parameter >= 0 && space.parameters()[parameter].values.size() > 1;
  };
  return std::ranges::count_if(expression.Slots(), varies) > 1;
}

// Appends the largest parts of `expression` that are amounts of several parameters. The inside of a
// comprehension has no value on its own.
void CollectAmounts(const expr::Expression& expression, const Space& space,
                    std::vector<expr::Expression>& found) {
  if (found.size() == kMostExamined || expression.root().op == Op::kComprehension) return;
  if (!IsAmount(expression, space.fixed_values())) {
    for (const expr::Expression& operand : expression.Operands())
      CollectAmounts(operand, space, found);
  } else if (JoinsParameters(expression, space)) {
    found.push_back(expression);
  }
}

// Returns NaN unless the value is a positive number.
double LogarithmOf(const expr::Expression& formula, const expr::List& slots) {
  int64_t steps = 0;
  const absl::StatusOr<expr::Value> value = formula.Evaluate(slots, {}, &steps);
  const double logarithm = value.ok() && value->is_number() ? std::log(value->as_double()) : NAN;
  return std::isfinite(logarithm) ? logarithm : NAN;
}

// Returns the slots' values for some random choices, which are the same for equal spaces.
std::vector<expr::List> SampleSlots(const Space& space) {
  Rng rng(0);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<expr::List> samples(kSampleCount);
  for (expr::List& slots : samples)
    slots = WithChosenValues(space.fixed_values(), space.parameters(), space.Sample(rng));
  return samples;
}

}  // namespace

ConstrainedAmounts::ConstrainedAmounts(const Space& space) : fixed_values_(space.fixed_values()) {
  std::vector<expr::Expression> formulas;
  for (const Constraint& constraint : space.constraints())
    CollectAmounts(constraint.test, space, formulas);
  if (formulas.empty()) return;

  const std::vector<expr::List> samples = SampleSlots(space);
  std::vector<std::vector<double>> kept;  // For each amount, its samples' rises above the lowest.
  for (const expr::Expression& formula : formulas) {
    std::vector<double> rises;
    rises.reserve(samples.size());
    for (const expr::List& slots : samples) rises.push_back(LogarithmOf(formula, slots));
    if (std::ranges::any_of(rises, [](double each) { return std::isnan(each); })) continue;
    const auto [low, high] = std::ranges::minmax(rises);
    for (double& rise : rises) rise -= low;
    const auto is_close = [](double a, double b) { return std::abs(a - b) < kRoundingError; };
    const auto is_same = [&](const auto& other) {
      return std::ranges::equal(rises, other, is_close);
    };
    if (is_close(low, high) || std::ranges::any_of(kept, is_same)) continue;
    amounts_.push_back({formula, low, high});
    if (amounts_.size() == kMostAmounts) return;
    kept.push_back(std::move(rises));
  }
}

std::vector<double> ConstrainedAmounts::Measure(
    const std::vector<const expr::Value*>& values) const {
  if (amounts_.empty()) return {};
  expr::List slots = fixed_values_;
  for (const expr::Value* value : values)
    slots.push_back(value != nullptr ? *value : expr::Value(double{NAN}));
  std::vector<double> measures;
  measures.reserve(amounts_.size());
  for (const auto& [formula, low, high] : amounts_)
    measures.push_back((LogarithmOf(formula, slots) - low) / (high - low));
  return measures;
}

}  // namespace hone
