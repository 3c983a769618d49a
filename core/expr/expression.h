#ifndef HONE_CORE_EXPR_EXPRESSION_H_
#define HONE_CORE_EXPR_EXPRESSION_H_

#include <cstdint>
#include <map>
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

// Determines an evaluation's random numbers. The same seed and index give the same numbers.
struct Draw {
  uint64_t seed = 0;
  int64_t index = 0;
};

// Names that stand for values which are known when an expression is parsed.
using Constants = std::map<std::string, Value>;

// A bounded subset of Python's expressions, with Python's meanings and exact 64-bit integers.
// Immutable and cheap to copy; safe from any thread.
class Expression {
 public:
  enum class Randomness : uint8_t { kRefused, kAllowed };

  // Makes the constant 0.
  Expression();

  // Parses `text`, which may use `names`. A name's position in that list is its slot, which is
  // where Evaluate() finds its value. Errors are INVALID_ARGUMENT.
  static absl::StatusOr<Expression> Parse(const std::string& text,
                                          const std::vector<std::string>& names,
                                          Randomness randomness = Randomness::kRefused,
                                          const Constants& constants = {});

  // Fails where Python would raise, or past a limit. The work done is added to `*steps` if that is
  // given, and otherwise counts against the thread's WorkLimit, as parsing does.
  absl::StatusOr<Value> Evaluate(absl::Span<const Value> slots, Draw draw = {},
                                 int64_t* steps = nullptr) const;

  const std::string& text() const { return *text_; }
  const SyntaxNode& root() const { return *root_; }

  // Returns the slots that the expression reads, in ascending order.
  std::vector<int> Slots() const;

  // Returns the operands of an outermost `and`, or else the expression. Each keeps the whole
  // text().
  std::vector<Expression> Conjuncts() const;
  // Returns the operands of the outermost operation or call, likewise.
  std::vector<Expression> Operands() const;

 private:
  Expression(std::shared_ptr<const std::string> text, std::shared_ptr<const SyntaxNode> root)
      : text_(std::move(text)), root_(std::move(root)) {}

  std::shared_ptr<const std::string> text_;
  std::shared_ptr<const SyntaxNode> root_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_EXPRESSION_H_
