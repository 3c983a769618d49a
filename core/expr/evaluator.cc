#include "core/expr/evaluator.h"

#include <utility>

#include "core/expr/functions.h"
#include "core/expr/random.h"

namespace hone::expr {

Value Evaluator::Evaluate(const SyntaxNode& node) {
  steps_.Spend(1);
  switch (node.op) {
    case Op::kConstant:
      return node.constant;
    case Op::kName:
      return slots_[node.id];
    case Op::kLoopName:
      return loop_value_;
    case Op::kAnd:
    case Op::kOr:
      return ShortCircuit(node);
    case Op::kNot:
      return Value(!Evaluate(node.operands[0]).Truth());
    case Op::kIf:
      return Evaluate(node.operands[Evaluate(node.operands[0]).Truth() ? 1 : 2]);
    case Op::kCompare:
      return CompareChain(node);
    case Op::kComprehension:
      return EvaluateComprehension(node);
    default:
      return Combine(node);
  }
}

Value Evaluator::ShortCircuit(const SyntaxNode& node) {
  Value value;
  for (const SyntaxNode& operand : node.operands) {
    value = Evaluate(operand);
    if (value.Truth() == (node.op == Op::kOr)) break;
  }
  return value;
}

Value Evaluator::CompareChain(const SyntaxNode& node) {
  Value left = Evaluate(node.operands[0]);
  for (size_t k = 0; k < node.comparisons.size(); ++k) {
    Value right = Evaluate(node.operands[k + 1]);
    if (!Compare(node.comparisons[k], left, right, steps_)) return Value(false);
    left = std::move(right);
  }
  return Value(true);
}

Value Evaluator::EvaluateComprehension(const SyntaxNode& node) {
  const Value source = Evaluate(node.operands[0]);
  if (!source.is_list()) Fail("cannot loop over ", source.KindName());
  const uint64_t seed = draw_.seed;
  uint64_t round = 0;
  List items;
  for (const Value& value : source.as_list()) {
    loop_value_ = value;
    draw_.seed = RandomBits(~seed, round++);  // Each item draws its own random numbers.
    if (node.operands.size() > 2 && !Evaluate(node.operands[2]).Truth()) continue;
    items.push_back(Evaluate(node.operands[1]));
  }
  draw_.seed = seed;
  return Value(std::move(items));
}

// Handles the operations that evaluate all their operands first.
Value Evaluator::Combine(const SyntaxNode& node) {
  if (IsArithmetic(node.op) || IsRandom(node.op) || node.op == Op::kIndex) {
    const Value a = Evaluate(node.operands[0]);
    const Value b = Evaluate(node.operands[1]);
    if (node.op == Op::kIndex) return Index(a, b);
    if (IsArithmetic(node.op)) return Arithmetic(node.op, a, b, steps_);
    return CallRandom(node.op, a, b, RandomBits(RandomBits(draw_.seed, node.id), draw_.index));
  }
  List operands;
  operands.reserve(node.operands.size());
  for (const SyntaxNode& operand : node.operands) operands.push_back(Evaluate(operand));
  return node.op == Op::kMakeList ? Value(std::move(operands)) : Call(node.op, operands, steps_);
}

}  // namespace hone::expr
