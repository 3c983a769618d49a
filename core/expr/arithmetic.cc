#include "core/expr/arithmetic.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/expr/expression.h"
#include "core/expr/numbers.h"

namespace hone::expr {
namespace {

const char* Symbol(Op op) {
  constexpr std::array kSymbols = {"+",  "-",  "*", "/", "//", "%",        "**",
                                   "<<", ">>", "&", "|", "^",  "ceil_div", "round_up"};
  return kSymbols[static_cast<int>(op) - static_cast<int>(Op::kAdd)];
}

[[noreturn]] void FailOnKinds(const std::string& verb, const Value& a, const Value& b) {
  Fail("cannot ", verb, " ", a.KindName(), " and ", b.KindName());
}

[[noreturn]] void FailOnValues(Op op, const Value& a, const Value& b) {
  if (b.as_double() == 0) Fail("division by zero");
  const bool overflowed = a.is_int() && b.is_int() && (b.as_int() > 0 || op < Op::kPower);
  const std::string written = op >= Op::kCeilDiv
                                  ? absl::StrCat(Symbol(op), "(", a.Text(), ", ", b.Text(), ")")
                                  : absl::StrCat(a.Text(), " ", Symbol(op), " ", b.Text());
  Fail(written + (overflowed ? " overflows 64 bits" : " has no value"));
}

// A long double holds every integer and every float exactly.
long double Exact(const Value& number) {
  return number.is_int() ? static_cast<long double>(number.as_int()) : number.as_double();
}

Value Concatenate(const List& a, const List& b, StepCounter& steps) {
  steps.SpendOnList(a.size() + b.size());
  List joined = a;
  joined.insert(joined.end(), b.begin(), b.end());
  return Value(std::move(joined));
}

bool Equal(const Value& a, const Value& b, StepCounter& steps) {
  steps.Spend(1);
  if (a.is_number() && b.is_number()) return Exact(a) == Exact(b);
  if (a.is_string() && b.is_string()) {
    steps.SpendOnText(a.as_string());
    return a.as_string() == b.as_string();
  }
  return a.is_list() && b.is_list() &&
         std::ranges::equal(a.as_list(), b.as_list(),
                            [&](const Value& x, const Value& y) { return Equal(x, y, steps); });
}

bool Contains(const Value& whole, const Value& part, StepCounter& steps) {
  if (whole.is_string() && part.is_string()) {
    // At worst, most of the part is compared at each position.
    steps.Spend(std::ssize(whole.as_string()) * (1 + std::ssize(part.as_string()) / 64));
    return absl::StrContains(whole.as_string(), part.as_string());
  }
  if (!whole.is_list()) FailOnKinds("apply \"in\" to", part, whole);
  return std::ranges::any_of(whole.as_list(),
                             [&](const Value& item) { return Equal(item, part, steps); });
}

}  // namespace

void StepCounter::Spend(int64_t count) {
  spent_ += count;
  if (spent_ > kMaxSteps) {
    Fail("the expression takes more than the limit of ", kMaxSteps, " steps");
  }
}

void StepCounter::SpendOnList(uint64_t length) {
  if (length > kMaxListLength) {
    Fail("a list of ", length, " items is longer than the limit of ", kMaxListLength);
  }
  Spend(static_cast<int64_t>(length));
}

Value Arithmetic(Op op, const Value& a, const Value& b, StepCounter& steps) {
  if (a.is_int() && b.is_int() && op != Op::kDivide && (op != Op::kPower || b.as_int() >= 0)) {
    int64_t result = 0;
    if (!Apply(op, a.as_int(), b.as_int(), result)) FailOnValues(op, a, b);
    return Value(result);
  }
  if (a.is_number() && b.is_number() && op <= Op::kPower) {
    double result = 0;
    if (!Apply(op, a.as_double(), b.as_double(), result)) FailOnValues(op, a, b);
    return Value(result);
  }
  if (op == Op::kAdd && a.is_list() && b.is_list()) {
    return Concatenate(a.as_list(), b.as_list(), steps);
  }
  FailOnKinds(absl::StrCat("apply ", Symbol(op), " to"), a, b);
}

bool Compare(Op op, const Value& a, const Value& b, StepCounter& steps) {
  if (op == Op::kIn || op == Op::kNotIn) return Contains(b, a, steps) == (op == Op::kIn);
  if (a.is_number() && b.is_number()) return Holds(op, Exact(a), Exact(b));
  if (op == Op::kEqual || op == Op::kNotEqual) return Equal(a, b, steps) == (op == Op::kEqual);
  if (!a.is_string() || !b.is_string()) FailOnKinds("order", a, b);
  steps.SpendOnText(a.as_string());
  return Holds(op, a.as_string(), b.as_string());
}

Value Index(const Value& list, const Value& position) {
  if (!list.is_list() || !position.is_int()) FailOnKinds("index with", list, position);
  const int64_t length = std::ssize(list.as_list());
  const int64_t at = position.as_int();
  if (at < -length || at >= length) {
    Fail("index ", at, " is outside a list of ", length, " items");
  }
  return list.as_list()[at < 0 ? at + length : at];
}

}  // namespace hone::expr
