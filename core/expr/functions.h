// The language's built-in functions. Each of these throws ExpressionError.

#ifndef HONE_CORE_EXPR_FUNCTIONS_H_
#define HONE_CORE_EXPR_FUNCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/types/span.h"
#include "core/expr/arithmetic.h"
#include "core/expr/tree.h"

namespace hone::expr {

// Returns the operation for a call of `name` with that many arguments.
Op ResolveFunction(const std::string& name, size_t argument_count);

// Calls one of the functions from kMin to kRange.
Value Call(Op op, absl::Span<const Value> arguments, StepCounter& steps);

// Calls a random function, which takes its randomness from `bits`.
Value CallRandom(Op op, const Value& a, const Value& b, uint64_t bits);

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_FUNCTIONS_H_
