#ifndef HONE_CORE_EXPR_EVALUATOR_H_
#define HONE_CORE_EXPR_EVALUATOR_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/expr/arithmetic.h"
#include "core/expr/expression.h"
#include "core/expr/tree.h"

namespace hone::expr {

// Evaluates a syntax tree once. This class defines what the language means.
class Evaluator {
 public:
  Evaluator(absl::Span<const Value> slots, Draw draw) : slots_(slots), draw_(draw) {}

  // Throws ExpressionError.
  Value Evaluate(const SyntaxNode& node);
  int64_t steps() const { return steps_.spent(); }

 private:
  Value ShortCircuit(const SyntaxNode& node);
  Value CompareChain(const SyntaxNode& node);
  Value EvaluateComprehension(const SyntaxNode& node);
  Value Combine(const SyntaxNode& node);

  absl::Span<const Value> slots_;
  Draw draw_;
  StepCounter steps_;
  Value loop_value_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_EVALUATOR_H_
