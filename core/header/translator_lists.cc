// The generated C has no lists, so each list is unrolled into the items that it may have. Lists
// whose items cannot be named in advance, such as range(n), are not translated.

#include <utility>

#include "core/header/translator.h"

namespace hone::header {
namespace {

constexpr size_t kMaxUnrolledItems = 256;

expr::SyntaxNode WithLoopValue(expr::SyntaxNode node, const expr::Value& value) {
  if (node.op == expr::Op::kLoopName) return {.constant = value};
  for (expr::SyntaxNode& operand : node.operands)
    operand = WithLoopValue(std::move(operand), value);
  return node;
}

}  // namespace

Translator::ListItems Translator::List(const expr::SyntaxNode& node) {
  const std::vector<expr::SyntaxNode>& operands = node.operands;
  ListItems items;
  const auto append = [&](const ListItems& more) {
    items.insert(items.end(), more.begin(), more.end());
  };
  if (!UsesRuntimeSize(node)) {
    const std::optional<expr::Value> list = EvaluateNow(node);
    if (!list || !list->is_list() || list->as_list().size() > kMaxUnrolledItems)
      return {AlwaysPresent(Refuse())};
    for (const expr::Value& value : list->as_list()) items.push_back({Constant(value), Integer(1)});
  } else if (node.op == expr::Op::kMakeList) {
    for (const expr::SyntaxNode& operand : operands)
      items.push_back(AlwaysPresent(Translate(operand)));
  } else if (node.op == expr::Op::kList || node.op == expr::Op::kAdd) {
    for (const expr::SyntaxNode& operand : operands) append(List(operand));
  } else if (node.op == expr::Op::kIf) {
    const Term otherwise = CallForInteger("not", {Translate(operands[0])});
    items = List(operands[1]);
    Restrict(items, Call("not", {otherwise}));
    ListItems others = List(operands[2]);
    Restrict(others, otherwise);
    append(others);
  } else if (node.op == expr::Op::kComprehension) {
    items = Comprehension(node);
  } else {
    Refuse();
  }
  if (items.size() > kMaxUnrolledItems) return {AlwaysPresent(Refuse())};
  return items;
}

Translator::ListItems Translator::Comprehension(const expr::SyntaxNode& node) {
  const std::optional<expr::Value> source = EvaluateNow(node.operands[0]);
  if (!source || !source->is_list() || source->as_list().size() > kMaxUnrolledItems)
    return {AlwaysPresent(Refuse())};
  ListItems items;
  for (const expr::Value& value : source->as_list()) {
    ListItems one = {AlwaysPresent(Translate(WithLoopValue(node.operands[1], value)))};
    if (node.operands.size() > 2) {
      const Term filter = Translate(WithLoopValue(node.operands[2], value));
      Restrict(one, Call("not", {CallForInteger("not", {filter})}));
    }
    items.push_back(one[0]);
  }
  return items;
}

Translator::ListItem Translator::AlwaysPresent(const Term& value) {
  return {value, CallForInteger("then", {value, Integer(1)})};
}

// Keeps the items only where `test` is 1.
void Translator::Restrict(ListItems& items, const Term& test) {
  // This item carries any error in `test`.
  if (items.empty()) items.push_back({Integer(0), Integer(0)});
  for (ListItem& item : items) {
    item.present = Call("and", {test, item.present});
  }
}

Translator::Term Translator::Contains(const ListItems& items, const Term& value,
                                      const std::string& equality) {
  Term found = CallForInteger("then", {value, Integer(0)});
  for (const ListItem& item : items) {
    const Term equal = CallForInteger(equality, {item.value, value});
    found = Call("bit_or", {found, Call("and", {item.present, equal})});
  }
  return found;
}

Translator::Term Translator::Length(const ListItems& items) {
  Term length = Integer(0);
  for (const ListItem& item : items) length = Call("add", {length, item.present});
  return length;
}

Translator::Term Translator::Index(const ListItems& items, const Term& position) {
  const Term length = Length(items);
  const Term negative = CallForInteger("compare", {position, {"\"<\""}, Integer(0)});
  const Term wanted = CallForInteger("add", {position, Call("multiply", {negative, length})});
  Term result = Call("error", {});
  Term before = Integer(0);
  for (const ListItem& item : items) {
    const Term here = Call("and", {item.present, Call("same", {before, wanted})});
    result = Call("if", {here, item.value, result});
    before = Call("add", {before, item.present});
  }
  return Call("then", {length, result});
}

Translator::Term Translator::MinOrMax(const expr::SyntaxNode& node) {
  const char* function = node.op == expr::Op::kMin ? "min" : "max";
  std::optional<Term> best;
  if (node.operands.size() > 1) {
    for (const expr::SyntaxNode& operand : node.operands) {
      const Term term = Translate(operand);
      best = best ? Call(function, {*best, term}) : term;
    }
  } else {
    const ListItems items = List(node.operands[0]);
    best = Index(items, Integer(0));
    for (const ListItem& item : items) {
      best = Call("if", {item.present, Call(function, {*best, item.value}), *best});
    }
  }
  return best->maybe_string ? Refuse() : *best;
}

}  // namespace hone::header
