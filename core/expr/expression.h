#ifndef HONE_CORE_EXPR_EXPRESSION_H_
#define HONE_CORE_EXPR_EXPRESSION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/expr/value.h"

namespace hone::expr {

struct SyntaxNode;

inline constexpr int kMaxTextBytes = 16384;
inline constexpr int kMaxDepth = 100;
inline constexpr int64_t kMaxListLength = int64_t{1} << 21;
inline constexpr int64_t kMaxSteps = int64_t{1} << 24;

// Where an evaluation's random numbers come from. Equal draws give equal numbers.
struct Draw {
  uint64_t seed = 0;
  int64_t index = 0;
};

// A bounded subset of Python's expressions, with Python's meanings and exact 64-bit integers.
// Immutable and cheap to copy; safe from any thread.
class Expression {
 public:
  enum class Randomness : uint8_t { kRefused, kAllowed };

  // The constant 0.
  Expression();

  // `names[slot]` is the name of each value that Evaluate() will be given.
  static absl::StatusOr<Expression> Parse(const std::string& text,
                                          const std::vector<std::string>& names,
                                          Randomness randomness = Randomness::kRefused);

  // Adds the work done to `*steps`, if given, so that callers can bound many evaluations. Else
  // it counts against the thread's WorkLimit, as parsing does.
  absl::StatusOr<Value> Evaluate(absl::Span<const Value> slots, Draw draw = {},
                                 int64_t* steps = nullptr) const;

  const std::string& text() const { return *text_; }
  const SyntaxNode& root() const { return *root_; }

  // The slots that it reads, ascending.
  std::vector<int> Slots() const;

  // The operands of an outermost `and`, or else the expression itself. Each keeps the whole text.
  std::vector<Expression> Conjuncts() const;

 private:
  Expression(std::shared_ptr<const std::string> text, std::shared_ptr<const SyntaxNode> root)
      : text_(std::move(text)), root_(std::move(root)) {}

  std::shared_ptr<const std::string> text_;
  std::shared_ptr<const SyntaxNode> root_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_EXPRESSION_H_
