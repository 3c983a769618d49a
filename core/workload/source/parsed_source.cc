#include "core/workload/source/parsed_source.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/directive.h"
#include "core/workload/source/known_macros.h"
#include "core/workload/source/source.h"

namespace hone {
namespace {

// Returns the change that a line makes to the number of open conditionals.
int DepthChange(const ParsedSource::Line& line) {
  if (line.continues_previous) return 0;
  if (absl::StartsWith(line.directive, "if")) return 1;
  return line.directive == "endif" ? -1 : 0;
}

}  // namespace

bool ParsedSource::Line::is_branching() const {
  return absl::StartsWith(directive, "if") || absl::StartsWith(directive, "el") ||
         directive == "endif";
}

bool ParsedSource::Line::is_blank() const { return absl::StripAsciiWhitespace(code).empty(); }

ParsedSource::ParsedSource(std::string text) : text_(std::move(text)), code_(BlankComments(text_)) {
  int depth = 0;
  bool continued = false;
  for (const absl::string_view each : absl::StrSplit(text_, '\n')) {
    const absl::string_view code =
        absl::string_view(code_).substr(each.data() - text_.data(), each.size());
    const auto [name, rest] = SplitDirective({code.data(), code.size()});
    const Line& line = lines_.emplace_back(
        Line{each, code, {name.data(), name.size()}, {rest.data(), rest.size()}, continued});
    continued = absl::EndsWith(absl::StripTrailingAsciiWhitespace(each), "\\");
    depth += DepthChange(line);
    has_includes_ |= line.directive == "include";
    has_once_ |= line.is_once();
    has_plain_once_ |= line.is_once() && depth <= 0;
  }
  guard_ = FindGuard();
}

std::string ParsedSource::FindGuard() const {
  std::vector<const Line*> code;  // This omits "#pragma once", and any #if that holds nothing else.
  for (const Line& line : lines_) {
    if (line.is_blank() || line.is_once()) continue;
    if (DepthChange(line) < 0 && !code.empty() && DepthChange(*code.back()) > 0) {
      code.pop_back();
    } else {
      code.push_back(&line);
    }
  }
  std::string guard;
  bool defines_it = false;
  int depth = 0;
  for (const Line* each : code) {
    const Line& line = *each;
    if (depth == 0) {
      if (!guard.empty()) return "";
      guard = MacroRequiredAbsent(line.directive, line.rest);
      if (guard.empty()) return "";
    } else if (depth == 1 && !line.continues_previous) {
      if (absl::StartsWith(line.directive, "el")) return "";
      const absl::string_view macro = line.rest.substr(0, line.rest.find_first_of(" \t"));
      defines_it |= line.directive == "define" && macro == guard;
    }
    depth += DepthChange(line);
  }
  return defines_it ? guard : "";
}

}  // namespace hone
