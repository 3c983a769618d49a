// Python's operators on values of any kind. Each throws ExpressionError where Python would raise.

#ifndef HONE_CORE_EXPR_ARITHMETIC_H_
#define HONE_CORE_EXPR_ARITHMETIC_H_

#include <cstdint>
#include <string>

#include "core/expr/tree.h"
#include "core/expr/value.h"

namespace hone::expr {

// Counts one evaluation's work, and throws ExpressionError once it exceeds kMaxSteps.
class StepCounter {
 public:
  void Spend(int64_t count);
  // Counts the making of a list, and throws if it is longer than kMaxListLength.
  void SpendOnList(uint64_t length);
  // Counts one pass over a string.
  void SpendOnText(const std::string& text) { Spend(std::ssize(text) / 16); }
  int64_t spent() const { return spent_; }

 private:
  int64_t spent_ = 0;
};

Value Arithmetic(Op op, const Value& a, const Value& b, StepCounter& steps);
bool Compare(Op op, const Value& a, const Value& b, StepCounter& steps);
Value Index(const Value& list, const Value& position);

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_ARITHMETIC_H_
