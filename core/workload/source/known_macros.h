#ifndef HONE_CORE_WORKLOAD_SOURCE_KNOWN_MACROS_H_
#define HONE_CORE_WORKLOAD_SOURCE_KNOWN_MACROS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone {

// Follows a source's directives to tell what is true in every build: which macros are defined, and
// which lines are unreachable. Parameters, options and the compiler may define any macro, so
// nothing is known at first. The values of macros are not tracked.
class KnownMacros {
 public:
  // Takes each directive in order, as its name and the rest of its line without comments.
  void Follow(absl::string_view name, absl::string_view rest);

  // Returns whether the macro is defined at this point, or nothing if that depends on the build.
  std::optional<bool> IsDefined(const std::string& macro) const;
  void SetDefined(const std::string& macro, std::optional<bool> defined);
  // Whether every build skips the lines at this point.
  bool unreachable() const { return !open_.empty() && open_.back().skipped; }

 private:
  using Facts = std::map<std::string, std::optional<bool>>;
  // A macro, and whether it is defined.
  using Fact = std::pair<std::string, bool>;

  struct Condition {
    std::optional<bool> holds;
    std::optional<Fact> same_as;  // Set if the condition only tests one macro.
  };

  // The state of one #if, up to its #endif.
  struct Conditional {
    bool skipped = false;        // Whether every build skips the current branch.
    bool exhausted = false;      // Whether every build skips the later branches.
    std::vector<Fact> failed;    // What is true because the earlier conditions were false.
    Facts before;                // The state before the #if of each macro changed in it.
    std::optional<Facts> after;  // The facts that all reachable branches so far agree on.
  };

  Condition Evaluate(absl::string_view text) const;
  Condition TestMacro(absl::string_view macro, bool for_defined) const;
  void EnterBranch(const Condition& condition);
  void LeaveBranch();
  void Close();

  Facts facts_;
  std::vector<Conditional> open_;
  int64_t steps_ = 0;
};

// Returns X if `#name rest` means exactly "#ifndef X", and otherwise "".
std::string MacroRequiredAbsent(absl::string_view name, absl::string_view rest);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_KNOWN_MACROS_H_
