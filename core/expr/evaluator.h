#ifndef HONE_CORE_EXPR_EVALUATOR_H_
#define HONE_CORE_EXPR_EVALUATOR_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/expr/arithmetic.h"
#include "core/expr/expression.h"
#include "core/expr/tree.h"

namespace hone::expr {

// One evaluation of a tree. It defines what the language means.
class Evaluator {
 public:
  Evaluator(absl::Span<const Value> slots, Draw draw) : slots_(slots), draw_(draw) {}

  // Throws Failure.
  Value Evaluate(const Node& node);
  int64_t steps() const { return steps_.spent(); }

 private:
  Value ShortCircuit(const Node& node);
  Value CompareChain(const Node& node);
  Value Comprehend(const Node& node);
  Value Combine(const Node& node);

  absl::Span<const Value> slots_;
  Draw draw_;
  Steps steps_;
  Value loop_value_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_EVALUATOR_H_
