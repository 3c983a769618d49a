#include "core/expr/expression.h"

#include <set>

#include "core/base/status.h"
#include "core/expr/evaluator.h"
#include "core/expr/tree.h"
#include "core/expr/work_limit.h"

namespace hone::expr {

Expression::Expression()
    : text_(std::make_shared<const std::string>("0")),
      root_(std::make_shared<const SyntaxNode>()) {}

absl::StatusOr<Value> Expression::Evaluate(absl::Span<const Value> slots, Draw draw,
                                           int64_t* steps) const {
  if (steps == nullptr) {
    HONE_RETURN_IF_ERROR(WorkLimit::Spend(0));
    int64_t spent = 0;
    absl::StatusOr<Value> value = Evaluate(slots, draw, &spent);
    HONE_RETURN_IF_ERROR(WorkLimit::Spend(spent));
    return value;
  }
  Evaluator evaluator(slots, draw);
  absl::StatusOr<Value> result;
  try {
    result = evaluator.Evaluate(*root_);
  } catch (const ExpressionError& failure) {
    constexpr int64_t kStepsPerFailure = 300;  // Unwinding takes about that long.
    *steps += kStepsPerFailure;
    result = Invalid(failure.message);
  }
  *steps += evaluator.steps();
  return result;
}

std::vector<int> Expression::Slots() const {
  std::set<int> slots;
  Any(*root_, [&](const SyntaxNode& node) {
    if (node.op == Op::kName) slots.insert(node.id);
    return false;
  });
  return {slots.begin(), slots.end()};
}

std::vector<Expression> Expression::Operands() const {
  std::vector<Expression> operands;
  for (const SyntaxNode& operand : root_->operands) operands.push_back({text_, {root_, &operand}});
  return operands;
}

std::vector<Expression> Expression::Conjuncts() const {
  if (root_->op != Op::kAnd) return {*this};
  std::vector<Expression> conjuncts;
  for (const SyntaxNode& operand : root_->operands) {
    for (Expression& part : Expression(text_, {root_, &operand}).Conjuncts()) {
      conjuncts.push_back(std::move(part));
    }
  }
  return conjuncts;
}

}  // namespace hone::expr
