// The parsed form of an expression, shared by the parser and the two evaluators.

#ifndef HONE_CORE_EXPR_TREE_H_
#define HONE_CORE_EXPR_TREE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/expr/value.h"

namespace hone::expr {

enum class Op : uint8_t {
  // Leaves.
  kConstant,
  kName,
  kLoopName,
  // Arithmetic on two operands. The parser writes -x as x * -1.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kPower,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kBitXor,
  kCeilDiv,
  kRoundUp,
  // Comparisons, which appear only in Node::comparisons.
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  kIn,
  kNotIn,
  // Control and structure.
  kCompare,
  kAnd,
  kOr,
  kNot,
  kIf,             // Operands: the condition, then the two results.
  kIndex,          // Operands: the list, the position.
  kMakeList,       // Operands: the items.
  kComprehension,  // Operands: the list, the item, and optionally the filter.
  // Functions.
  kMin,
  kMax,
  kAbs,
  kLen,
  kInt,
  kFloat,
  kList,
  kRange,
  kUniform,
  kNormal,
  kRandint,
};

constexpr bool IsArithmetic(Op op) { return op >= Op::kAdd && op <= Op::kRoundUp; }
constexpr bool IsRandom(Op op) { return op >= Op::kUniform; }

struct SyntaxNode {
  Op op = Op::kConstant;
  Value constant;  // For kConstant.
  // For kName, the name's slot. For a random function, a number unique to that call.
  int id = 0;
  std::vector<SyntaxNode> operands;
  std::vector<Op> comparisons;  // For kCompare: the one between each pair of operands.
  int depth = 1;
};

// Whether `node`, or any node under it, satisfies `test`.
template <typename Test>
bool Any(const SyntaxNode& node, const Test& test) {
  if (test(node)) return true;
  for (const SyntaxNode& operand : node.operands) {
    if (Any(operand, test)) return true;
  }
  return false;
}

// Thrown by the parser and the evaluators. Their callers must catch it.
struct ExpressionError {
  std::string message;
};

// Throws an ExpressionError whose message is the pieces joined.
template <typename... Pieces>
[[noreturn]] void Fail(const Pieces&... pieces) {
  throw ExpressionError{absl::StrCat(pieces...)};
}

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_TREE_H_
