// C has no lists here, so each is unrolled into the items that it may have. That leaves out only
// those whose items cannot be named in advance, such as range(n).

#include <utility>

#include "core/header/translator.h"

namespace hone::header {
namespace {

constexpr size_t kMaxUnrolledItems = 256;

expr::Node WithLoopValue(expr::Node node, const expr::Value& value) {
  if (node.op == expr::Op::kLoopName) return {.constant = value};
  for (expr::Node& operand : node.operands) operand = WithLoopValue(std::move(operand), value);
  return node;
}

}  // namespace

Translator::Items Translator::List(const expr::Node& node) {
  const std::vector<expr::Node>& operands = node.operands;
  Items items;
  const auto append = [&](const Items& more) {
    items.insert(items.end(), more.begin(), more.end());
  };
  if (!IsOpen(node)) {
    const std::optional<expr::Value> list = Fold(node);
    if (!list || !list->is_list() || list->as_list().size() > kMaxUnrolledItems)
      return {Always(Refuse())};
    for (const expr::Value& value : list->as_list()) items.push_back({Constant(value), Integer(1)});
  } else if (node.op == expr::Op::kMakeList) {
    for (const expr::Node& operand : operands) items.push_back(Always(Translate(operand)));
  } else if (node.op == expr::Op::kList || node.op == expr::Op::kAdd) {
    for (const expr::Node& operand : operands) append(List(operand));
  } else if (node.op == expr::Op::kIf) {
    const Term otherwise = CallForInteger("not", {Translate(operands[0])});
    items = List(operands[1]);
    Restrict(items, Call("not", {otherwise}));
    Items others = List(operands[2]);
    Restrict(others, otherwise);
    append(others);
  } else if (node.op == expr::Op::kComprehension) {
    items = Comprehension(node);
  } else {
    Refuse();
  }
  if (items.size() > kMaxUnrolledItems) return {Always(Refuse())};
  return items;
}

Translator::Items Translator::Comprehension(const expr::Node& node) {
  const std::optional<expr::Value> source =
      IsOpen(node.operands[0]) ? std::nullopt : Fold(node.operands[0]);
  if (!source || !source->is_list() || source->as_list().size() > kMaxUnrolledItems)
    return {Always(Refuse())};
  Items items;
  for (const expr::Value& value : source->as_list()) {
    Items one = {Always(Translate(WithLoopValue(node.operands[1], value)))};
    if (node.operands.size() > 2) {
      const Term filter = Translate(WithLoopValue(node.operands[2], value));
      Restrict(one, Call("not", {CallForInteger("not", {filter})}));
    }
    items.push_back(one[0]);
  }
  return items;
}

Translator::Item Translator::Always(const Term& value) {
  return {value, CallForInteger("then", {value, Integer(1)})};
}

// Keeps the items only where `test` is 1.
void Translator::Restrict(Items& items, const Term& test) {
  if (items.empty()) items.push_back({Integer(0), Integer(0)});  // Carries an error in the test.
  for (Item& item : items) {
    item.present = Call("and", {test, item.present});
  }
}

Translator::Term Translator::Contains(const Items& items, const Term& value,
                                      const std::string& equality) {
  Term found = CallForInteger("then", {value, Integer(0)});
  for (const Item& item : items) {
    const Term equal = CallForInteger(equality, {item.value, value});
    found = Call("bit_or", {found, Call("and", {item.present, equal})});
  }
  return found;
}

Translator::Term Translator::Length(const Items& items) {
  Term length = Integer(0);
  for (const Item& item : items) length = Call("add", {length, item.present});
  return length;
}

Translator::Term Translator::Index(const Items& items, const Term& position) {
  const Term length = Length(items);
  const Term negative = CallForInteger("compare", {position, {"\"<\""}, Integer(0)});
  const Term wanted = CallForInteger("add", {position, Call("multiply", {negative, length})});
  Term result = Call("error", {});
  Term before = Integer(0);
  for (const Item& item : items) {
    const Term here = Call("and", {item.present, Call("same", {before, wanted})});
    result = Call("if", {here, item.value, result});
    before = Call("add", {before, item.present});
  }
  return Call("then", {length, result});
}

Translator::Term Translator::Extreme(const expr::Node& node) {
  const char* function = node.op == expr::Op::kMin ? "min" : "max";
  std::optional<Term> best;
  if (node.operands.size() > 1) {
    for (const expr::Node& operand : node.operands) {
      const Term term = Translate(operand);
      best = best ? Call(function, {*best, term}) : term;
    }
  } else {
    const Items items = List(node.operands[0]);
    best = Index(items, Integer(0));
    for (const Item& item : items) {
      best = Call("if", {item.present, Call(function, {*best, item.value}), *best});
    }
  }
  return best->maybe_string ? Refuse() : *best;
}

}  // namespace hone::header
