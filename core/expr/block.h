#ifndef HONE_CORE_EXPR_BLOCK_H_
#define HONE_CORE_EXPR_BLOCK_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "absl/types/span.h"
#include "core/expr/expression.h"
#include "core/expr/tree.h"

namespace hone::expr {

inline constexpr size_t kBlockSize = 512;

// An expression's value for each input, or lane: in `floats` if `is_float`, and otherwise in
// `ints`.
struct Block {
  bool is_float = false;
  std::array<int64_t, kBlockSize> ints;
  std::array<double, kBlockSize> floats;

  bool Truth(size_t lane) const { return is_float ? floats[lane] != 0 : ints[lane] != 0; }
};

// Evaluates an expression for many integer values of one name at once, which is much faster than
// one by one. It is used to fill buffers and to filter long parameter lists. Not thread-safe.
class BlockEvaluator {
 public:
  // Evaluates `expression` with the slot `varying` set to each of `lanes`, of which there are at
  // most kBlockSize. Each lane also serves as Draw::index. The result lives until the next call.
  //
  // Returns null if any lane meets an error, even in a branch not taken, or a value that is not a
  // number. The caller must then use Expression::Evaluate(). If a conditional mixes integers and
  // floats, every lane becomes a float of the same value.
  const Block* Evaluate(const Expression& expression, absl::Span<const Value> slots, int varying,
                        absl::Span<const int64_t> lanes, uint64_t seed = 0);

  // The work done so far, in units that cost about as much as a step of Expression::Evaluate().
  int64_t steps() const { return steps_; }

 private:
  // Each of these leaves its result in stack_[top], may use the entries above, and is false on
  // failure.
  bool Run(const SyntaxNode& node, size_t top);
  bool RunPair(const SyntaxNode& a, const SyntaxNode& b, size_t top);
  bool Broadcast(const SyntaxNode& node, size_t top);
  bool Arithmetic(const SyntaxNode& node, size_t top);
  bool Compare(const SyntaxNode& node, size_t top);
  bool Conditional(const SyntaxNode& node, size_t top);
  bool SelectOperand(const SyntaxNode& node, size_t top);
  bool Unary(const SyntaxNode& node, size_t top);
  bool Random(const SyntaxNode& node, size_t top);
  bool FixedUniform(const SyntaxNode& node, size_t top);
  bool Gather(const SyntaxNode& node, size_t top);

  bool Varies(const SyntaxNode& node) const;
  Value EvaluateOnce(const SyntaxNode& node);
  bool MakeFloat(Block& block) const;
  bool MakeAlike(Block& a, Block& b) const;
  bool MakeAlikeForSelection(Block& a, Block& b);
  bool IsExact(const Block& block) const;

  absl::Span<const Value> slots_;
  int varying_ = 0;
  absl::Span<const int64_t> lanes_;
  uint64_t seed_ = 0;
  int64_t steps_ = 0;
  int64_t last_step_ = 0;  // The step count at which this evaluation gives up.
  bool mixed_ = false;     // Whether some floats stand for integers.
  std::deque<Block> stack_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_BLOCK_H_
