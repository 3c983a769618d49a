#include "core/workload/source/known_macros.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace hone {
namespace {

// Merging branches can take quadratic time. After this many steps, every macro counts as unknown.
constexpr int64_t kMostMergeSteps = 1 << 20;

bool InMacroName(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || !absl::ascii_isascii(c);
}

absl::string_view LeadingName(absl::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, InMacroName) - text.begin());
}

// Removes `word` from the start of `text`, with the spaces after it.
bool ConsumeWord(absl::string_view& text, absl::string_view word) {
  if (!absl::ConsumePrefix(&text, word)) return false;
  text = absl::StripLeadingAsciiWhitespace(text);
  return true;
}

// Parses "defined(X)", "!defined X" and the like into the macro and whether it must be defined.
std::optional<std::pair<absl::string_view, bool>> ParseDefined(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool negated = ConsumeWord(text, "!");
  if (LeadingName(text) != "defined") return std::nullopt;
  ConsumeWord(text, "defined");
  const bool bracketed = ConsumeWord(text, "(");
  const absl::string_view macro = LeadingName(text);
  ConsumeWord(text, macro);
  if (macro.empty() || text != (bracketed ? ")" : "")) return std::nullopt;
  return std::pair(macro, !negated);
}

}  // namespace

void KnownMacros::Follow(absl::string_view name, absl::string_view rest) {
  if (name == "define" || name == "undef") {
    SetDefined(std::string(LeadingName(rest)), name == "define");
  } else if (name == "if" || name == "ifdef" || name == "ifndef") {
    open_.push_back({.exhausted = unreachable()});
    EnterBranch(name == "if" ? Evaluate(rest) : TestMacro(rest, name == "ifdef"));
  } else if (!open_.empty() && (name == "else" || absl::StartsWith(name, "elif"))) {
    LeaveBranch();
    EnterBranch(name == "else" ? Condition{true} : Evaluate(name == "elif" ? rest : ""));
  } else if (!open_.empty() && name == "endif") {
    Close();
  } else if (name == "pragma" && absl::StartsWith(rest, "pop_macro")) {
    const std::vector<std::string> pieces = absl::StrSplit(rest, '"');
    if (pieces.size() > 1) SetDefined(pieces[1], std::nullopt);
  }
}

std::optional<bool> KnownMacros::IsDefined(const std::string& macro) const {
  const auto found = facts_.find(macro);
  return found == facts_.end() || steps_ > kMostMergeSteps ? std::nullopt : found->second;
}

void KnownMacros::SetDefined(const std::string& macro, std::optional<bool> defined) {
  if (unreachable() || steps_ > kMostMergeSteps) return;
  if (!open_.empty()) open_.back().before.try_emplace(macro, IsDefined(macro));
  facts_[macro] = defined;
}

KnownMacros::Condition KnownMacros::TestMacro(absl::string_view macro, bool for_defined) const {
  if (LeadingName(macro) != macro) return {};
  Condition condition{.same_as = Fact(macro, for_defined)};
  if (const auto defined = IsDefined(std::string(macro))) condition.holds = *defined == for_defined;
  return condition;
}

// Understands 0, 1 and tests for macros, joined by && and || without brackets.
KnownMacros::Condition KnownMacros::Evaluate(absl::string_view text) const {
  if (const auto test = ParseDefined(text)) return TestMacro(test->first, test->second);
  if (text.find_first_of("?,\\") != absl::string_view::npos) return {};
  Condition any{false};
  for (const absl::string_view alternative : absl::StrSplit(text, "||")) {
    std::optional<bool> all = true;
    for (absl::string_view term : absl::StrSplit(alternative, "&&")) {
      term = absl::StripAsciiWhitespace(term);
      if (std::ranges::count(term, '(') != std::ranges::count(term, ')')) return {};
      std::optional<bool> holds;
      if (term == "0" || term == "1") holds = term == "1";
      if (const auto test = ParseDefined(term)) holds = TestMacro(test->first, test->second).holds;
      if (all != false && holds != true) all = holds;
    }
    if (any.holds != true && all != false) any.holds = all;
  }
  return any;
}

void KnownMacros::EnterBranch(const Condition& condition) {
  Conditional& conditional = open_.back();
  conditional.skipped = conditional.exhausted || condition.holds == false;
  conditional.exhausted |= condition.holds == true;
  if (steps_ > kMostMergeSteps) return;
  steps_ += std::ssize(conditional.failed);
  for (const auto& [macro, defined] : conditional.failed) SetDefined(macro, defined);
  if (!condition.same_as) return;
  const auto& [macro, defined] = *condition.same_as;
  SetDefined(macro, defined);
  conditional.failed.emplace_back(macro, !defined);
}

void KnownMacros::LeaveBranch() {
  Conditional& conditional = open_.back();
  if (conditional.skipped || steps_ > kMostMergeSteps) return;
  steps_ += std::ssize(conditional.before);
  Facts after;
  for (const auto& [macro, before] : conditional.before) {
    const std::optional<bool> here = std::exchange(facts_[macro], before);
    const std::optional<bool> elsewhere =
        conditional.after ? conditional.after->try_emplace(macro, before).first->second : here;
    after[macro] = here == elsewhere ? here : std::nullopt;
  }
  conditional.after = std::move(after);
}

void KnownMacros::Close() {
  LeaveBranch();
  EnterBranch({true});  // This stands for the builds that take no branch.
  LeaveBranch();
  const Facts after = std::move(open_.back().after).value_or(Facts());
  open_.pop_back();
  for (const auto& [macro, defined] : after) SetDefined(macro, defined);
}

std::string MacroRequiredAbsent(absl::string_view name, absl::string_view rest) {
  if (name == "ifndef") return LeadingName(rest) == rest ? std::string(rest) : "";
  const auto test = name == "if" ? ParseDefined(rest) : std::nullopt;
  return test && !test->second ? std::string(test->first) : "";
}

}  // namespace hone
