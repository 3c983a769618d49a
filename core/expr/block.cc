#include "core/expr/block.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/expr/evaluator.h"
#include "core/expr/numbers.h"
#include "core/expr/random.h"

namespace hone::expr {
namespace {

constexpr size_t kLanesPerStep = 8;

// Calls `body` with `op` as a compile-time constant, so that its loop holds no switch.
template <Op kFirst, Op kLast, typename Body>
bool Dispatch(Op op, const Body& body) {
  if (op == kFirst) return body(std::integral_constant<Op, kFirst>());
  if constexpr (kFirst != kLast) {
    return Dispatch<static_cast<Op>(static_cast<int>(kFirst) + 1), kLast>(op, body);
  }
  return false;
}

// Calls `body` with the two blocks' arrays, which must be of one type.
template <typename Body>
bool WithLanes(Block& a, Block& b, const Body& body) {
  return a.is_float ? body(a.floats, b.floats) : body(a.ints, b.ints);
}

}  // namespace

const Block* BlockEvaluator::Evaluate(const Expression& expression, absl::Span<const Value> slots,
                                      int varying, absl::Span<const int64_t> lanes, uint64_t seed) {
  slots_ = slots;
  varying_ = varying;
  lanes_ = lanes;
  seed_ = seed;
  last_step_ = steps_ + kMaxSteps;
  mixed_ = false;
  try {
    return Run(expression.root(), 0) ? &stack_.front() : nullptr;
  } catch (const ExpressionError&) {
    return nullptr;
  }
}

bool BlockEvaluator::Run(const SyntaxNode& node, size_t top) {
  if (stack_.size() <= top) stack_.resize(top + 1);
  steps_ += static_cast<int64_t>(1 + lanes_.size() / kLanesPerStep);
  if (steps_ > last_step_) return false;
  if (!Varies(node)) return Broadcast(node, top);
  if (IsArithmetic(node.op)) return Arithmetic(node, top);
  if (IsRandom(node.op)) return Random(node, top);
  switch (node.op) {
    case Op::kName:
      stack_[top].is_float = false;
      std::ranges::copy(lanes_, stack_[top].ints.begin());
      return true;
    case Op::kCompare:
      return Compare(node, top);
    case Op::kIf:
      return Conditional(node, top);
    case Op::kAnd:
    case Op::kOr:
    case Op::kMin:
    case Op::kMax:
      return SelectOperand(node, top);
    case Op::kNot:
    case Op::kAbs:
    case Op::kInt:
    case Op::kFloat:
      return Unary(node, top);
    case Op::kIndex:
      return Gather(node, top);
    default:
      return false;
  }
}

bool BlockEvaluator::RunPair(const SyntaxNode& a, const SyntaxNode& b, size_t top) {
  return Run(a, top) && Run(b, top + 1) && MakeAlike(stack_[top], stack_[top + 1]);
}

bool BlockEvaluator::Varies(const SyntaxNode& node) const {
  return Any(node, [&](const SyntaxNode& part) {
    return IsRandom(part.op) || (part.op == Op::kName && part.id == varying_);
  });
}

Value BlockEvaluator::EvaluateOnce(const SyntaxNode& node) {
  Evaluator evaluator(slots_, {});
  Value value = evaluator.Evaluate(node);
  steps_ += evaluator.steps();
  return value;
}

// Returns false if a float cannot hold one of the integers exactly.
bool BlockEvaluator::MakeFloat(Block& block) const {
  if (std::exchange(block.is_float, true)) return true;
  constexpr uint64_t kExact = uint64_t{1} << 53;
  uint64_t reach = 0;
  for (size_t k = 0, n = lanes_.size(); k < n; ++k) {
    reach |= static_cast<uint64_t>(block.ints[k]) + kExact;
    block.floats[k] = static_cast<double>(block.ints[k]);
  }
  return reach < 2 * kExact;
}

bool BlockEvaluator::MakeAlike(Block& a, Block& b) const {
  return a.is_float == b.is_float || (MakeFloat(a) && MakeFloat(b));
}

// Like MakeAlike(), for when each lane will keep the value of either `a` or `b`.
bool BlockEvaluator::MakeAlikeForSelection(Block& a, Block& b) {
  mixed_ |= a.is_float != b.is_float;
  return MakeAlike(a, b);
}

// Returns false if floats that stand for integers may have been rounded, or have hidden an
// overflow.
bool BlockEvaluator::IsExact(const Block& block) const {
  return !mixed_ || !block.is_float ||
         std::all_of(block.floats.begin(), block.floats.begin() + std::ssize(lanes_),
                     [](double number) { return std::abs(number) < 0x1p53; });
}

bool BlockEvaluator::Broadcast(const SyntaxNode& node, size_t top) {
  const Value value = EvaluateOnce(node);
  Block& block = stack_[top];
  block.is_float = value.is_float();
  if (value.is_int()) std::fill_n(block.ints.begin(), lanes_.size(), value.as_int());
  if (value.is_float()) std::fill_n(block.floats.begin(), lanes_.size(), value.as_double());
  return value.is_number();
}

bool BlockEvaluator::Arithmetic(const SyntaxNode& node, size_t top) {
  if (!RunPair(node.operands[0], node.operands[1], top)) return false;
  Block& a = stack_[top];
  Block& b = stack_[top + 1];
  if (node.op == Op::kDivide && !(MakeFloat(a) && MakeFloat(b))) return false;
  const auto apply = [&, n = lanes_.size()](auto op) {
    return WithLanes(a, b, [&](auto& x, auto& y) {
      for (size_t k = 0; k < n; ++k) {
        auto result = x[k];
        if (!Apply(op, x[k], y[k], result)) return false;
        x[k] = result;
      }
      return true;
    });
  };
  return Dispatch<Op::kAdd, Op::kRoundUp>(node.op, apply) && IsExact(a);
}

bool BlockEvaluator::Compare(const SyntaxNode& node, size_t top) {
  Block& result = stack_[top];
  result.is_float = false;
  std::fill_n(result.ints.begin(), lanes_.size(), 1);
  for (size_t link = 0; link < node.comparisons.size(); ++link) {
    if (!RunPair(node.operands[link], node.operands[link + 1], top + 1)) return false;
    const auto compare = [&, n = lanes_.size()](auto op) {
      return WithLanes(stack_[top + 1], stack_[top + 2], [&](auto& x, auto& y) {
        for (size_t k = 0; k < n; ++k) result.ints[k] &= Holds(op, x[k], y[k]) ? 1 : 0;
        return true;
      });
    };
    if (!Dispatch<Op::kLess, Op::kNotEqual>(node.comparisons[link], compare)) return false;
  }
  return true;
}

bool BlockEvaluator::Conditional(const SyntaxNode& node, size_t top) {
  if (!Varies(node.operands[0])) {
    return Run(node.operands[EvaluateOnce(node.operands[0]).Truth() ? 1 : 2], top);
  }
  if (!Run(node.operands[1], top) || !Run(node.operands[2], top + 1) ||
      !MakeAlikeForSelection(stack_[top], stack_[top + 1]) || !Run(node.operands[0], top + 2)) {
    return false;
  }
  const Block& condition = stack_[top + 2];
  return WithLanes(stack_[top], stack_[top + 1], [&, n = lanes_.size()](auto& x, auto& y) {
    for (size_t k = 0; k < n; ++k) x[k] = condition.Truth(k) ? x[k] : y[k];
    return true;
  });
}

// Evaluates `and`, `or`, min and max, in which each lane keeps one of the operands.
bool BlockEvaluator::SelectOperand(const SyntaxNode& node, size_t top) {
  if (node.operands.size() < 2 || !Run(node.operands[0], top)) return false;
  for (const SyntaxNode& operand : absl::MakeSpan(node.operands).subspan(1)) {
    if (!Run(operand, top + 1) || !MakeAlikeForSelection(stack_[top], stack_[top + 1]))
      return false;
    WithLanes(stack_[top], stack_[top + 1], [op = node.op, n = lanes_.size()](auto& x, auto& y) {
      for (size_t k = 0; k < n; ++k) {
        const bool replace = (op == Op::kAnd && x[k] != 0) || (op == Op::kOr && x[k] == 0) ||
                             (op == Op::kMin && y[k] < x[k]) || (op == Op::kMax && y[k] > x[k]);
        x[k] = replace ? y[k] : x[k];
      }
      return true;
    });
  }
  return true;
}

bool BlockEvaluator::Unary(const SyntaxNode& node, size_t top) {
  if (!Run(node.operands[0], top)) return false;
  Block& block = stack_[top];
  if (node.op == Op::kFloat) return MakeFloat(block);
  for (size_t k = 0, n = lanes_.size(); k < n; ++k) {
    int64_t& integer = block.ints[k];
    if (node.op == Op::kNot) {
      integer = block.Truth(k) ? 0 : 1;
    } else if (node.op == Op::kInt) {
      if (block.is_float && !Truncate(block.floats[k], integer)) return false;
    } else if (block.is_float) {
      block.floats[k] = std::abs(block.floats[k]);
    } else if (integer < 0 && !Apply(Op::kSubtract, 0, integer, integer)) {
      return false;
    }
  }
  if (node.op != Op::kAbs) block.is_float = false;
  return true;
}

// uniform() with constant bounds is by far the commonest fill, so it has its own tight loop.
bool BlockEvaluator::FixedUniform(const SyntaxNode& node, size_t top) {
  const Value low = EvaluateOnce(node.operands[0]);
  const Value high = EvaluateOnce(node.operands[1]);
  if (!low.is_number() || !high.is_number()) return false;
  Block& block = stack_[top];
  block.is_float = true;
  const uint64_t key = RandomBits(seed_, node.id);
  std::ranges::transform(lanes_, block.floats.begin(),
                         [key, a = low.as_double(), b = high.as_double()](int64_t lane) {
                           return Uniform(RandomBits(key, lane), a, b);
                         });
  return true;
}

bool BlockEvaluator::Random(const SyntaxNode& node, size_t top) {
  if (node.op == Op::kUniform && !Varies(node.operands[0]) && !Varies(node.operands[1])) {
    return FixedUniform(node, top);
  }
  if (!RunPair(node.operands[0], node.operands[1], top)) return false;
  Block& a = stack_[top];
  Block& b = stack_[top + 1];
  const uint64_t key = RandomBits(seed_, node.id);
  const absl::Span<const int64_t> lanes = lanes_;
  if (node.op == Op::kRandint) {
    for (size_t k = 0; k < lanes.size(); ++k) {
      if (a.is_float || a.ints[k] > b.ints[k]) return false;
      a.ints[k] = Randint(RandomBits(key, lanes[k]), a.ints[k], b.ints[k]);
    }
    return true;
  }
  if (!MakeFloat(a) || !MakeFloat(b)) return false;
  for (size_t k = 0; k < lanes.size(); ++k) {
    const uint64_t bits = RandomBits(key, lanes[k]);
    a.floats[k] = node.op == Op::kUniform ? Uniform(bits, a.floats[k], b.floats[k])
                                          : Normal(bits, a.floats[k], b.floats[k]);
  }
  return true;
}

// Indexes a constant list of numbers with each lane's position.
bool BlockEvaluator::Gather(const SyntaxNode& node, size_t top) {
  if (Varies(node.operands[0]) || !Run(node.operands[1], top)) return false;
  const Value list = EvaluateOnce(node.operands[0]);
  Block& block = stack_[top];
  if (block.is_float || !list.is_list()) return false;
  bool has_integer = false;
  for (size_t k = 0; k < lanes_.size(); ++k) {
    const Value item = Index(list, Value(block.ints[k]));
    if (!item.is_number()) return false;
    block.floats[k] = item.as_double();
    if (item.is_int()) block.ints[k] = item.as_int();
    (item.is_int() ? has_integer : block.is_float) = true;
  }
  mixed_ |= block.is_float && has_integer;
  return IsExact(block);
}

}  // namespace hone::expr
