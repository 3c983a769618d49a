#include "core/header/translator.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/expr/evaluator.h"
#include "core/header/c_names.h"

namespace hone::header {

using expr::Op;
using expr::SyntaxNode;

std::string Translator::Value(const Formula& formula) {
  return Start(formula) ? Translate(formula.expression.root()).code : "";
}

void Translator::Require(const Formula& test) {
  if (!Start(test)) return;
  for (const expr::Expression& part : test.expression.Conjuncts()) {
    if (UsesRuntimeSize(part.root())) {
      Require(Translate(part.root()));
    } else if (!EvaluateNow(part.root()).value_or(expr::Value()).Truth()) {
      Require(Integer(0));
    }
  }
}

void Translator::RequireListed(const expr::Value& value, const Formula& list) {
  if (!Start(list) || !UsesRuntimeSize(list.expression.root())) return;
  const ListItems items = List(list.expression.root());
  Require(Contains(items, Constant(value), "same"));
}

void Translator::Require(const Term& test) {
  Add(absl::StrCat("if (!$_impl_true(", test.code, ")) return @_NO_PLAN;"));
}

void Translator::Add(const std::string& statement) {
  absl::StrAppend(&statements_, "  ", statement, "\n");
}

std::string Translator::Body() const {
  if (temporaries_.empty()) return "  (void)s;\n" + statements_;
  return absl::StrCat("  $_impl_value t[", temporaries_.size(), "];\n  (void)s, (void)t;\n",
                      statements_);
}

bool Translator::Start(const Formula& formula) {
  formula_ = &formula;
  if (!known_.has_device && UsesDevice(formula.expression)) Refuse();
  return obstacle_.empty();
}

Translator::Term Translator::Refuse() {
  constexpr size_t kMostBytesShown = 200;
  if (obstacle_.empty()) {
    obstacle_ = Quote(absl::StrCat(formula_->where, ": ", formula_->expression.text())
                          .substr(0, kMostBytesShown));
  }
  return Call("error", {});
}

bool Translator::UsesRuntimeSize(const SyntaxNode& node) const {
  return expr::Any(node, [&](const SyntaxNode& part) {
    return part.op == Op::kName && part.id >= known_.first_size &&
           (part.id < known_.first_size + known_.runtime_size_count ||
            part.id == std::ssize(known_.slots));
  });
}

std::optional<expr::Value> Translator::EvaluateNow(const SyntaxNode& node) const {
  if (UsesRuntimeSize(node)) return std::nullopt;
  try {
    return expr::Evaluator(known_.slots, {}).Evaluate(node);
  } catch (const expr::ExpressionError&) {
    return std::nullopt;
  }
}

Translator::Term Translator::Constant(const expr::Value& value) {
  if (value.is_list()) return Refuse();
  if (value.is_int()) return Call("int", {{IntegerLiteral(value.as_int())}});
  if (value.is_float())
    return Call("float", {{.code = FloatLiteral(value.as_double()), .maybe_float = true}});
  const int id = strings_.try_emplace(value.as_string(), strings_.size()).first->second;
  return Call("string", {{.code = absl::StrCat(id), .maybe_string = true}});
}

Translator::Term Translator::Call(const std::string& function, const std::vector<Term>& arguments) {
  // Longer code goes in a temporary, so that repeating or nesting terms does not multiply the text.
  constexpr size_t kMaxTermBytes = 80;
  const auto append = [](std::string* out, const Term& term) { *out += term.code; };
  Term term{
      .code = absl::StrCat("$_impl_", function, "(", absl::StrJoin(arguments, ", ", append), ")"),
      .maybe_float = std::ranges::any_of(arguments, &Term::maybe_float),
      .maybe_string = std::ranges::any_of(arguments, &Term::maybe_string)};
  if (term.code.size() <= kMaxTermBytes) return term;
  const auto [stored, is_new] = temporaries_.try_emplace(term.code, temporaries_.size());
  term.code = absl::StrCat("t[", stored->second, "]");
  if (is_new) Add(absl::StrCat(term.code, " = ", stored->first, ";"));
  return term;
}

Translator::Term Translator::CallForInteger(const std::string& function,
                                            const std::vector<Term>& arguments) {
  return {Call(function, arguments).code};
}

// Operands go in braces, which fix the order of their translation and so the header's bytes.
Translator::Term Translator::Translate(const SyntaxNode& node) {
  if (!UsesRuntimeSize(node)) {
    const std::optional<expr::Value> value = EvaluateNow(node);
    return value ? Constant(*value) : Call("error", {});
  }
  if (expr::IsArithmetic(node.op)) return Arithmetic(node);
  const std::vector<SyntaxNode>& operands = node.operands;
  switch (node.op) {
    case Op::kName:
      return Call("int",
                  {{absl::StrCat("s[",
                                 node.id == std::ssize(known_.slots) ? known_.size_count
                                                                     : node.id - known_.first_size,
                                 "]")}});
    case Op::kAnd:
    case Op::kOr:
      return ShortCircuit(node);
    case Op::kNot:
      return CallForInteger("not", {Translate(operands[0])});
    case Op::kIf:
      return Conditional(node);
    case Op::kCompare: {
      Term all = Comparison(node.comparisons[0], operands[0], operands[1]);
      for (size_t k = 1; k < node.comparisons.size(); ++k) {
        all = Call("and", {all, Comparison(node.comparisons[k], operands[k], operands[k + 1])});
      }
      return all;
    }
    case Op::kIndex: {
      const ListItems items = List(operands[0]);
      return Index(items, Translate(operands[1]));
    }
    case Op::kMin:
    case Op::kMax:
      return MinOrMax(node);
    case Op::kLen:
      return Length(List(operands[0]));
    case Op::kAbs:
      return Call("abs", {Translate(operands[0])});
    case Op::kInt:
      return CallForInteger("to_int", {Translate(operands[0])});
    case Op::kFloat: {
      const Term term = Call("to_float", {Translate(operands[0])});
      return term.maybe_string ? Refuse() : Term{.code = term.code, .maybe_float = true};
    }
    default:
      return Refuse();
  }
}

Translator::Term Translator::Arithmetic(const SyntaxNode& node) {
  constexpr std::array kFunctions = {
      "add",        "subtract",    "multiply", "divide", "floor_divide", "modulo",   "power",
      "shift_left", "shift_right", "bit_and",  "bit_or", "bit_xor",      "ceil_div", "round_up"};
  const SyntaxNode& right = node.operands[1];
  const std::vector<Term> terms = {Translate(node.operands[0]), Translate(right)};
  if (node.op == Op::kPower && !terms[0].maybe_float && !terms[1].maybe_float) {
    // An integer power needs no maths library.
    const std::optional<expr::Value> exponent = EvaluateNow(right);
    const bool natural =
        exponent ? exponent->is_int() && exponent->as_int() >= 0 : right.op == Op::kName;
    if (natural) return CallForInteger("int_power", terms);
  }
  Term term = Call(kFunctions[static_cast<int>(node.op) - static_cast<int>(Op::kAdd)], terms);
  term.maybe_float |= node.op == Op::kDivide || node.op == Op::kPower;
  return term;
}

Translator::Term Translator::ShortCircuit(const SyntaxNode& node) {
  const bool is_or = node.op == Op::kOr;
  std::optional<Term> result;
  for (const SyntaxNode& operand : node.operands) {
    const std::optional<expr::Value> value = EvaluateNow(operand);
    const bool decides = value && value->Truth() == is_or;
    if (value && !decides && &operand != &node.operands.back()) continue;
    const Term term = Translate(operand);
    result = result ? Call(is_or ? "or" : "and", {*result, term}) : term;
    if (decides) break;
  }
  return *result;
}

Translator::Term Translator::Comparison(Op op, const SyntaxNode& left, const SyntaxNode& right) {
  const Term a = Translate(left);
  if (op == Op::kIn || op == Op::kNotIn) {
    const Term found = Contains(List(right), a, "equal");
    return op == Op::kIn ? found : Call("not", {found});
  }
  const Term b = Translate(right);
  if (op == Op::kEqual || op == Op::kNotEqual) {
    const Term equal = CallForInteger("equal", {a, b});
    return op == Op::kEqual ? equal : Call("not", {equal});
  }
  if (a.maybe_string && b.maybe_string) return Refuse();
  constexpr std::array kOrders = {"<", "<=", ">", ">="};
  const char* orders = kOrders[static_cast<int>(op) - static_cast<int>(Op::kLess)];
  return CallForInteger("compare", {a, {Quote(orders)}, b});
}

Translator::Term Translator::Conditional(const SyntaxNode& node) {
  const std::vector<SyntaxNode>& operands = node.operands;
  if (UsesRuntimeSize(operands[0])) {
    return Call("if",
                {{Translate(operands[0]).code}, Translate(operands[1]), Translate(operands[2])});
  }
  const std::optional<expr::Value> test = EvaluateNow(operands[0]);
  return test ? Translate(operands[test->Truth() ? 1 : 2]) : Call("error", {});
}

}  // namespace hone::header
