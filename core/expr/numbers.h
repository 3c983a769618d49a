// Python's arithmetic on one pair of numbers. Both evaluators use these, so they agree exactly.
// Each function returns false where Python would raise, or where 64 bits do not hold the result.

#ifndef HONE_CORE_EXPR_NUMBERS_H_
#define HONE_CORE_EXPR_NUMBERS_H_

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/expr/tree.h"

namespace hone::expr {

// Rounds the quotient down, and gives the remainder the divisor's sign.
inline bool DivideDown(int64_t a, int64_t b, int64_t& quotient, int64_t& remainder) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<int64_t>::min())) return false;
  if (((a | b) >> 32) == 0) {  // A 32-bit division is several times faster on many processors.
    quotient = static_cast<uint32_t>(a) / static_cast<uint32_t>(b);
    remainder = a - quotient * b;
    return true;
  }
  quotient = a / b;
  remainder = a % b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) {
    --quotient;
    remainder += b;
  }
  return true;
}

inline bool DivideDown(double a, double b, double& quotient, double& remainder) {
  if (b == 0) return false;
  remainder = std::fmod(a, b);
  quotient = std::round((a - remainder) / b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) {
    quotient -= 1;
    remainder += b;
  }
  return true;
}

inline bool Power(int64_t base, int64_t exponent, int64_t& result) {
  if (exponent < 0) return false;
  for (result = 1; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return false;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return false;
  }
  return true;
}

// Applies an operation whose result is an integer, which excludes kDivide and negative powers.
[[gnu::always_inline]] inline bool Apply(Op op, int64_t a, int64_t b, int64_t& result) {
  int64_t rest = 0;
  switch (op) {
    case Op::kAdd:
      return !__builtin_add_overflow(a, b, &result);
    case Op::kSubtract:
      return !__builtin_sub_overflow(a, b, &result);
    case Op::kMultiply:
      return !__builtin_mul_overflow(a, b, &result);
    case Op::kFloorDivide:
      return DivideDown(a, b, result, rest);
    case Op::kModulo:
      return DivideDown(b == -1 ? 0 : a, b, rest, result);
    case Op::kPower:
      return Power(a, b, result);
    case Op::kCeilDiv:
    case Op::kRoundUp:
      if (!DivideDown(a, b, result, rest)) return false;
      result += rest != 0 ? 1 : 0;
      return op == Op::kCeilDiv || !__builtin_mul_overflow(result, b, &result);
    case Op::kShiftLeft:
      result = b >= 0 && b < 64 ? a << b : 0;
      return b >= 0 && (a == 0 || (b < 64 && result >> b == a));
    case Op::kShiftRight:
      result = a >> (b >= 0 && b < 64 ? b : 63);
      return b >= 0;
    case Op::kBitAnd:
      result = a & b;
      return true;
    case Op::kBitOr:
      result = a | b;
      return true;
    case Op::kBitXor:
      result = a ^ b;
      return true;
    default:
      return false;
  }
}

[[gnu::always_inline]] inline bool Apply(Op op, double a, double b, double& result) {
  double rest = 0;
  switch (op) {
    case Op::kAdd:
      result = a + b;
      return true;
    case Op::kSubtract:
      result = a - b;
      return true;
    case Op::kMultiply:
      result = a * b;
      return true;
    case Op::kDivide:
      if (b != 0) result = a / b;
      return b != 0;
    case Op::kFloorDivide:
      return DivideDown(a, b, result, rest);
    case Op::kModulo:
      return DivideDown(a, b, rest, result);
    case Op::kPower:
      result = std::pow(a, b);
      return std::isfinite(result) || !std::isfinite(a) || !std::isfinite(b);
    default:
      return false;
  }
}

// Applies one of the six comparisons of order and equality.
template <typename T>
[[gnu::always_inline]] inline bool Holds(Op op, const T& a, const T& b) {
  switch (op) {
    case Op::kLess:
      return a < b;
    case Op::kLessEqual:
      return a <= b;
    case Op::kGreater:
      return a > b;
    case Op::kGreaterEqual:
      return a >= b;
    case Op::kEqual:
      return a == b;
    default:
      return a != b;
  }
}

// Rounds towards zero, like Python's int().
inline bool Truncate(double number, int64_t& result) {
  if (!(number >= -0x1p63 && number < 0x1p63)) return false;
  result = static_cast<int64_t>(number);
  return true;
}

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_NUMBERS_H_
