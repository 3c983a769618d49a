#include "core/expr/functions.h"

#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/base/spelling.h"
#include "core/expr/numbers.h"
#include "core/expr/random.h"

namespace hone::expr {
namespace {

struct Function {
  const char* name;
  Op op;
  size_t fewest_arguments;
  size_t most_arguments;
};

constexpr size_t kAny = SIZE_MAX;
constexpr std::array<Function, 13> kFunctions = {{{"ceil_div", Op::kCeilDiv, 2, 2},
                                                  {"round_up", Op::kRoundUp, 2, 2},
                                                  {"min", Op::kMin, 1, kAny},
                                                  {"max", Op::kMax, 1, kAny},
                                                  {"abs", Op::kAbs, 1, 1},
                                                  {"len", Op::kLen, 1, 1},
                                                  {"int", Op::kInt, 1, 1},
                                                  {"float", Op::kFloat, 1, 1},
                                                  {"list", Op::kList, 1, 1},
                                                  {"range", Op::kRange, 1, 3},
                                                  {"uniform", Op::kUniform, 2, 2},
                                                  {"normal", Op::kNormal, 2, 2},
                                                  {"randint", Op::kRandint, 2, 2}}};

// Unless `acceptable`, throws an error which says that the function cannot take `argument`.
void Require(bool acceptable, Op op, const Value& argument) {
  if (acceptable) return;
  for (const Function& function : kFunctions) {
    if (function.op == op) {
      Fail(function.name, "() cannot take ", argument.KindName());
    }
  }
}

Value MinOrMax(Op op, absl::Span<const Value> arguments, StepCounter& steps) {
  if (arguments.size() == 1) {
    Require(arguments[0].is_list(), op, arguments[0]);
    arguments = arguments[0].as_list();
    if (arguments.empty()) Fail("an empty list has no least or greatest item");
  }
  steps.Spend(std::ssize(arguments));
  const Value* best = arguments.data();
  for (const Value& item : arguments.subspan(1)) {
    if (Compare(op == Op::kMin ? Op::kLess : Op::kGreater, item, *best, steps)) best = &item;
  }
  return *best;
}

Value Range(absl::Span<const Value> arguments, StepCounter& steps) {
  for (const Value& argument : arguments) Require(argument.is_int(), Op::kRange, argument);
  const __int128_t start = arguments.size() > 1 ? arguments[0].as_int() : 0;
  const __int128_t stop = arguments[arguments.size() > 1 ? 1 : 0].as_int();
  const __int128_t step = arguments.size() > 2 ? arguments[2].as_int() : 1;
  if (step == 0) Fail("range() cannot step by zero");
  const __int128_t length =
      std::max<__int128_t>(0, (stop - start + step - (step > 0 ? 1 : -1)) / step);
  steps.SpendOnList(static_cast<uint64_t>(length));
  List items;
  items.reserve(static_cast<size_t>(length));
  for (int64_t k = 0; k < length; ++k) items.emplace_back(static_cast<int64_t>(start + k * step));
  return Value(std::move(items));
}

Value ToInt(const Value& argument) {
  Require(argument.is_number(), Op::kInt, argument);
  if (argument.is_int()) return argument;
  int64_t result = 0;
  if (!Truncate(argument.as_double(), result)) {
    Fail("int(", argument.Text(), ") overflows 64 bits");
  }
  return Value(result);
}

Value ToFloat(const Value& argument) {
  Require(!argument.is_list(), Op::kFloat, argument);
  if (argument.is_number()) return Value(argument.as_double());
  if (double number = 0; absl::SimpleAtod(argument.as_string(), &number)) return Value(number);
  Fail("\"", argument.as_string(), "\" is not a number");
}

}  // namespace

Op ResolveFunction(const std::string& name, size_t argument_count) {
  std::vector<std::string> names;
  for (const Function& function : kFunctions) {
    names.emplace_back(function.name);
    if (name != function.name) continue;
    if (argument_count < function.fewest_arguments || argument_count > function.most_arguments) {
      Fail(name, "() cannot take ", argument_count, " arguments");
    }
    return function.op;
  }
  Fail("unknown function \"", name, "\"", Suggestion(name, names));
}

Value Call(Op op, absl::Span<const Value> arguments, StepCounter& steps) {
  const Value& first = arguments[0];
  switch (op) {
    case Op::kAbs:
      Require(first.is_number(), op, first);
      if (first.is_float()) return Value(std::abs(first.as_double()));
      return first.as_int() < 0 ? Arithmetic(Op::kSubtract, Value(0), first, steps) : first;
    case Op::kLen:
      Require(!first.is_number(), op, first);
      return Value(first.is_list() ? std::ssize(first.as_list()) : std::ssize(first.as_string()));
    case Op::kInt:
      return ToInt(first);
    case Op::kFloat:
      if (first.is_string()) steps.Spend(std::ssize(first.as_string()));
      return ToFloat(first);
    case Op::kList:
      Require(first.is_list(), op, first);
      return first;
    case Op::kRange:
      return Range(arguments, steps);
    default:
      return MinOrMax(op, arguments, steps);
  }
}

Value CallRandom(Op op, const Value& a, const Value& b, uint64_t bits) {
  Require(op == Op::kRandint ? a.is_int() : a.is_number(), op, a);
  Require(op == Op::kRandint ? b.is_int() : b.is_number(), op, b);
  if (op == Op::kUniform) return Value(Uniform(bits, a.as_double(), b.as_double()));
  if (op == Op::kNormal) return Value(Normal(bits, a.as_double(), b.as_double()));
  if (a.as_int() > b.as_int()) Fail("randint() needs its lower end first");
  return Value(Randint(bits, a.as_int(), b.as_int()));
}

}  // namespace hone::expr
