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

// The values of a manifest's names that are known when the header is written.
struct KnownValues {
  expr::List slots;  // The slots are laid out as core/workload/scope.h says.
  // The slots of the sizes that the header's caller gives at run time: the first, and how many.
  int first_size = 0;
  int runtime_size_count = 0;
  bool has_device = true;
  int size_count =
      0;  // A repeated launch's `step` has the slot after `slots`, and follows the sizes in C.
};

// Writes the body of one C function, turning expressions into calls of c/values.inc and
// c/arithmetic.inc. Parts that use no run-time size are evaluated at once. `known` must outlive the
// translator. Not thread-safe.
class Translator {
 public:
  explicit Translator(const KnownValues& known) : known_(known) {}

  // Returns C code for the formula's value, which is valid in any statement added later.
  std::string Value(const Formula& formula);
  // These add statements that return NO_PLAN unless `test` holds, or unless `list` has `value`.
  void Require(const Formula& test);
  void RequireListed(const expr::Value& value, const Formula& list);

  void Add(const std::string& statement);
  std::string Body() const;

  // Names the first formula that could not be translated. If it is not empty, do not use Body().
  const std::string& obstacle() const { return obstacle_; }

 private:
  // A short C expression without side effects. Its value is an integer or an error, unless flagged.
  struct Term {
    std::string code;
    bool maybe_float = false;
    bool maybe_string = false;
  };
  // An item that a list may have. `present` is 0 or 1, or an error that makes the list an error.
  struct ListItem {
    Term value;
    Term present;
  };
  using ListItems = std::vector<ListItem>;

  bool Start(const Formula& formula);
  Term Refuse();
  void Require(const Term& test);

  bool UsesRuntimeSize(const expr::SyntaxNode& node) const;
  // Returns nothing if the node uses a run-time size, or if the evaluation fails.
  std::optional<expr::Value> EvaluateNow(const expr::SyntaxNode& node) const;
  Term Constant(const expr::Value& value);
  Term Integer(int64_t number) { return Constant(expr::Value(number)); }
  // The result of Call() may be a float or a string if any argument may be.
  Term Call(const std::string& function, const std::vector<Term>& arguments);
  Term CallForInteger(const std::string& function, const std::vector<Term>& arguments);

  Term Translate(const expr::SyntaxNode& node);
  Term Arithmetic(const expr::SyntaxNode& node);
  Term ShortCircuit(const expr::SyntaxNode& node);
  Term Comparison(expr::Op op, const expr::SyntaxNode& left, const expr::SyntaxNode& right);
  Term Conditional(const expr::SyntaxNode& node);

  // These are defined in translator_lists.cc.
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
