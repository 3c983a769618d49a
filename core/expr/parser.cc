// Parses an expression with Python's precedence, resolving each name to its slot.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/expr/expression.h"
#include "core/expr/functions.h"
#include "core/expr/lexer.h"
#include "core/expr/tree.h"
#include "core/expr/work_limit.h"

namespace hone::expr {
namespace {

struct Operator {
  const char* symbol;
  Op op;
  int precedence;
};

constexpr int kTightest = 5;
constexpr std::array<Operator, 11> kBinary = {{{"|", Op::kBitOr, 0},
                                               {"^", Op::kBitXor, 1},
                                               {"&", Op::kBitAnd, 2},
                                               {"<<", Op::kShiftLeft, 3},
                                               {">>", Op::kShiftRight, 3},
                                               {"+", Op::kAdd, 4},
                                               {"-", Op::kSubtract, 4},
                                               {"*", Op::kMultiply, kTightest},
                                               {"/", Op::kDivide, kTightest},
                                               {"//", Op::kFloorDivide, kTightest},
                                               {"%", Op::kModulo, kTightest}}};
constexpr std::array<std::pair<const char*, Op>, 7> kComparisons = {{{"<", Op::kLess},
                                                                     {"<=", Op::kLessEqual},
                                                                     {">", Op::kGreater},
                                                                     {">=", Op::kGreaterEqual},
                                                                     {"==", Op::kEqual},
                                                                     {"!=", Op::kNotEqual},
                                                                     {"in", Op::kIn}}};

[[noreturn]] void FailTooDeep() {
  Fail("the expression is nested deeper than the limit of ", kMaxDepth);
}

SyntaxNode Constant(Value value) { return {.constant = std::move(value)}; }

SyntaxNode Join(Op op, std::vector<SyntaxNode> operands) {
  SyntaxNode node{.op = op, .operands = std::move(operands)};
  for (const SyntaxNode& operand : node.operands)
    node.depth = std::max(node.depth, operand.depth + 1);
  if (node.depth > kMaxDepth) FailTooDeep();
  return node;
}

template <typename... Nodes>
SyntaxNode Make(Op op, Nodes... nodes) {
  std::vector<SyntaxNode> operands;
  (operands.push_back(std::move(nodes)), ...);
  return Join(op, std::move(operands));
}

class ExpressionParser {
 public:
  ExpressionParser(const std::string& text, const std::vector<std::string>& names,
                   const Constants& constants, bool allow_random)
      : tokens_(Tokenize(text)),
        names_(names),
        constants_(constants),
        allow_random_(allow_random) {}

  SyntaxNode ParseAll() {
    SyntaxNode node = Conditional();
    if (Peek().kind != Token::Kind::kEnd) Unexpected("an operator");
    return node;
  }

 private:
  const Token& Peek() const { return tokens_[position_]; }

  bool Accept(const char* text) {
    if (Peek().text != text) return false;
    ++position_;
    return true;
  }

  void Expect(const char* text) {
    if (!Accept(text)) Unexpected(absl::StrCat("\"", text, "\""));
  }

  [[noreturn]] void Unexpected(const std::string& wanted) const {
    const bool ended = Peek().kind == Token::Kind::kEnd;
    Fail("expected ", wanted, " but found ",
         ended ? "the end" : absl::StrCat("\"", Peek().text, "\""));
  }

  // Every cycle in the grammar passes through here, which bounds the parser's own stack.
  SyntaxNode Nested(SyntaxNode (ExpressionParser::*rule)()) {
    if (++nesting_ > kMaxDepth) FailTooDeep();
    SyntaxNode node = (this->*rule)();
    --nesting_;
    return node;
  }

  SyntaxNode Inner() { return Nested(&ExpressionParser::Conditional); }

  SyntaxNode Conditional() {
    SyntaxNode value = Disjunction();
    if (!Accept("if")) return value;
    SyntaxNode condition = Disjunction();
    Expect("else");
    return Make(Op::kIf, std::move(condition), std::move(value), Inner());
  }

  SyntaxNode Chain(const char* word, Op op, SyntaxNode (ExpressionParser::*rule)()) {
    std::vector<SyntaxNode> operands;
    do {
      operands.push_back((this->*rule)());
    } while (Accept(word));
    return operands.size() == 1 ? std::move(operands[0]) : Join(op, std::move(operands));
  }

  SyntaxNode Disjunction() { return Chain("or", Op::kOr, &ExpressionParser::Conjunction); }
  SyntaxNode Conjunction() { return Chain("and", Op::kAnd, &ExpressionParser::Negation); }
  SyntaxNode Negation() {
    return Accept("not") ? Make(Op::kNot, Nested(&ExpressionParser::Negation)) : Comparison();
  }

  std::optional<Op> AcceptComparison() {
    for (const auto& [symbol, op] : kComparisons) {
      if (Accept(symbol)) return op;
    }
    if (!Accept("not")) return std::nullopt;
    Expect("in");
    return Op::kNotIn;
  }

  SyntaxNode Comparison() {
    std::vector<SyntaxNode> operands;
    std::vector<Op> comparisons;
    operands.push_back(Binary(0));
    while (const std::optional<Op> op = AcceptComparison()) {
      comparisons.push_back(*op);
      operands.push_back(Binary(0));
    }
    if (comparisons.empty()) return std::move(operands[0]);
    SyntaxNode node = Join(Op::kCompare, std::move(operands));
    node.comparisons = std::move(comparisons);
    return node;
  }

  SyntaxNode Binary(int least_precedence) {
    SyntaxNode left = Unary();
    while (true) {
      const auto* found = std::ranges::find_if(kBinary, [&](const Operator& candidate) {
        return candidate.precedence >= least_precedence && Peek().text == candidate.symbol;
      });
      if (found == kBinary.end()) return left;
      ++position_;
      SyntaxNode right = Binary(found->precedence + 1);
      left = Make(found->op, std::move(left), std::move(right));
    }
  }

  SyntaxNode Unary() {
    if (Accept("-"))
      return Make(Op::kMultiply, Nested(&ExpressionParser::Unary), Constant(Value(-1)));
    if (Accept("+"))
      return Make(Op::kMultiply, Nested(&ExpressionParser::Unary), Constant(Value(1)));
    SyntaxNode node = Primary();
    while (Accept("[")) {
      node = Make(Op::kIndex, std::move(node), Inner());
      Expect("]");
    }
    return Accept("**") ? Make(Op::kPower, std::move(node), Nested(&ExpressionParser::Unary))
                        : node;
  }

  SyntaxNode Primary() {
    const Token& token = Peek();
    if (token.kind == Token::Kind::kLiteral) return Constant(tokens_[position_++].literal);
    if (token.kind == Token::Kind::kWord && !IsKeyword(token.text)) {
      ++position_;
      return Accept("(") ? Call(token.text) : Name(token.text);
    }
    if (Accept("[")) {
      const std::optional<size_t> loop = FindLoop();
      return loop ? Comprehension(*loop) : Join(Op::kMakeList, Items("]"));
    }
    if (!Accept("(")) Unexpected("a value");
    std::vector<SyntaxNode> items = Items(")");
    const bool tuple = items.size() != 1 || tokens_[position_ - 2].text == ",";
    return tuple ? Join(Op::kMakeList, std::move(items)) : std::move(items[0]);
  }

  std::vector<SyntaxNode> Items(const char* closing) {
    std::vector<SyntaxNode> items;
    while (!Accept(closing)) {
      items.push_back(Inner());
      if (Accept(",")) continue;
      Expect(closing);
      break;
    }
    return items;
  }

  // Returns the position of the `for` in the bracket just opened, if it is a comprehension.
  std::optional<size_t> FindLoop() const {
    int open = 0;
    for (size_t at = position_; at < tokens_.size() && open >= 0; ++at) {
      const std::string& text = tokens_[at].text;
      if (open == 0 && text == "for") return at;
      if (text == "[" || text == "(") ++open;
      if (text == "]" || text == ")") --open;
    }
    return std::nullopt;
  }

  SyntaxNode Comprehension(size_t loop) {
    if (!loop_name_.empty()) Fail("a comprehension may not hold another");
    const Token& name = tokens_[loop + 1];
    if (name.kind != Token::Kind::kWord) Fail("expected a name after \"for\"");
    loop_name_ = name.text;
    SyntaxNode item = Inner();
    Expect("for");
    ++position_;
    Expect("in");
    loop_name_.clear();
    std::vector<SyntaxNode> operands;
    operands.push_back(Nested(&ExpressionParser::Disjunction));
    operands.push_back(std::move(item));
    loop_name_ = name.text;
    if (Accept("if")) operands.push_back(Nested(&ExpressionParser::Disjunction));
    loop_name_.clear();
    Expect("]");
    return Join(Op::kComprehension, std::move(operands));
  }

  SyntaxNode Name(const std::string& name) const {
    if (name == loop_name_) return {.op = Op::kLoopName};
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      if (constants_.contains(name)) return Constant(constants_.at(name));
      Fail("unknown name \"", name, "\"", Suggestion(name, names_));
    }
    return {.op = Op::kName, .id = static_cast<int>(found - names_.begin())};
  }

  SyntaxNode Call(const std::string& name) {
    std::vector<SyntaxNode> arguments = Items(")");
    const Op op = ResolveFunction(name, arguments.size());
    if (IsRandom(op) && !allow_random_) Fail(name + "() is allowed only in a fill");
    SyntaxNode node = Join(op, std::move(arguments));
    if (IsRandom(op)) node.id = random_calls_++;
    return node;
  }

  const std::vector<Token> tokens_;
  const std::vector<std::string>& names_;
  const Constants& constants_;
  const bool allow_random_;
  size_t position_ = 0;
  int nesting_ = 0;
  int random_calls_ = 0;
  std::string loop_name_;
};

}  // namespace

absl::StatusOr<Expression> Expression::Parse(const std::string& text,
                                             const std::vector<std::string>& names,
                                             Randomness randomness, const Constants& constants) {
  if (text.size() > kMaxTextBytes) {
    return Invalid("the expression is longer than the limit of ", kMaxTextBytes, " bytes");
  }
  constexpr int64_t kStepsPerByte = 32;
  HONE_RETURN_IF_ERROR(WorkLimit::Spend(kStepsPerByte * std::ssize(text)));
  try {
    const bool allow_random = randomness == Randomness::kAllowed;
    return Expression(std::make_shared<const std::string>(text),
                      std::make_shared<const SyntaxNode>(
                          ExpressionParser(text, names, constants, allow_random).ParseAll()));
  } catch (const ExpressionError& failure) {
    return Invalid(failure.message);
  }
}

}  // namespace hone::expr
