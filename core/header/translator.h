#ifndef HONE_CORE_HEADER_TRANSLATOR_H_
#define HONE_CORE_HEADER_TRANSLATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/expr/tree.h"
#include "core/workload/scope.h"

namespace hone::header {

// What is known of a manifest's names when the header is written.
struct KnownValues {
  expr::List slots;  // As in scope.h.
  // The sizes that the header's caller gives: the slot of the first, and how many.
  int first_size = 0;
  int runtime_size_count = 0;
  bool has_device = true;
};

// Writes the body of one C function, turning expressions into calls of c/values.inc and
// c/arithmetic.inc. What depends on no open size is evaluated here instead. Not thread-safe.
class Translator {
 public:
  explicit Translator(const KnownValues& known) : known_(known) {}

  // C for the formula's value. It is valid in any statement added later.
  std::string Value(const Formula& formula);
  // Add statements that return NO_PLAN unless the test holds, or `list` has `value` as a macro.
  void Require(const Formula& test);
  void RequireListed(const expr::Value& value, const Formula& list);

  void Add(const std::string& statement);
  std::string Body() const;

  // Names the first formula that could not be translated. Unless it is empty, the body is wrong.
  const std::string& obstacle() const { return obstacle_; }

 private:
  // A short C expression without side effects, and what it may be besides an integer or an error.
  struct Term {
    std::string code;
    bool maybe_float = false;
    bool maybe_string = false;
  };
  // A list, as the items that it may have. `present` is 0 or 1, or an error that spoils the list.
  struct ListItem {
    Term value;
    Term present;
  };
  using ListItems = std::vector<ListItem>;

  bool Start(const Formula& formula);
  Term Refuse();
  void Require(const Term& test);

  bool UsesRuntimeSize(const expr::SyntaxNode& node) const;
  // The value of a node that is not open, or nothing if it has none.
  std::optional<expr::Value> EvaluateNow(const expr::SyntaxNode& node) const;
  Term Constant(const expr::Value& value);
  Term Integer(int64_t number) { return Constant(expr::Value(number)); }
  // The result may be whatever an argument may be.
  Term Call(const std::string& function, const std::vector<Term>& arguments);
  Term CallForInteger(const std::string& function, const std::vector<Term>& arguments);

  Term Translate(const expr::SyntaxNode& node);
  Term Arithmetic(const expr::SyntaxNode& node);
  Term ShortCircuit(const expr::SyntaxNode& node);
  Term Comparison(expr::Op op, const expr::SyntaxNode& left, const expr::SyntaxNode& right);
  Term Conditional(const expr::SyntaxNode& node);

  // In translator_lists.cc.
  ListItems List(const expr::SyntaxNode& node);
  ListItems Comprehension(const expr::SyntaxNode& node);
  ListItem AlwaysPresent(const Term& value);
  void Restrict(ListItems& items, const Term& test);
  Term Contains(const ListItems& items, const Term& value, const std::string& equality);
  Term Length(const ListItems& items);
  Term Index(const ListItems& items, const Term& position);
  Term MinOrMax(const expr::SyntaxNode& node);

  const KnownValues& known_;
  const Formula* formula_ = nullptr;
  std::string obstacle_;
  std::string statements_;
  std::map<std::string, int> temporaries_;
  std::map<std::string, int> strings_ = {{"", 0}};
};

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_TRANSLATOR_H_
