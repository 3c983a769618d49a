#ifndef HONE_CORE_WORKLOAD_KNOWN_MACROS_H_
#define HONE_CORE_WORKLOAD_KNOWN_MACROS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone {

// Follows a source's directives to tell what holds in every build of it: which macros are defined,
// and which lines no build reaches. Parameters, options and the compiler may define any macro, so
// nothing is known at first. Macros' values are not followed.
class KnownMacros {
 public:
  // Takes each directive in order, as its name and the rest of its line without comments.
  void Follow(absl::string_view name, absl::string_view rest);

  // Whether the macro is defined at this point; nothing if that depends on the build.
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
    std::optional<Fact> same_as;  // If it tests one macro and no more.
  };

  // From an #if to its #endif.
  struct Conditional {
    bool skipped = false;        // The present branch.
    bool exhausted = false;      // No build gets to a further branch.
    std::vector<Fact> failed;    // What follows from the earlier conditions' being false.
    Facts before;                // Of each macro that a branch has changed.
    std::optional<Facts> after;  // What the reachable branches so far agree on.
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

// The macro that `#name rest` requires to be undefined, if it asks no more than that; else empty.
std::string MacroRequiredAbsent(absl::string_view name, absl::string_view rest);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_KNOWN_MACROS_H_
