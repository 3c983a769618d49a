#ifndef HONE_CORE_WORKLOAD_SOURCE_PARSED_SOURCE_H_
#define HONE_CORE_WORKLOAD_SOURCE_PARSED_SOURCE_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone {

// One file of OpenCL C, split into lines and directives. It owns the text that they point into.
class ParsedSource {
 public:
  struct Line {
    absl::string_view text;
    absl::string_view code;  // The text with spaces in place of its comments.
    // The name and the rest of a preprocessor directive. Both are empty for any other line.
    absl::string_view directive;
    absl::string_view rest;
    bool continues_previous = false;  // Whether the previous line ends with a backslash.

    bool is_once() const { return directive == "pragma" && rest == "once"; }
    bool is_branching() const;  // Whether the line is an #if, #else, #endif or the like.
    bool is_blank() const;
  };

  explicit ParsedSource(std::string text);
  ParsedSource(const ParsedSource&) = delete;
  ParsedSource& operator=(const ParsedSource&) = delete;

  const std::vector<Line>& lines() const { return lines_; }
  bool has_includes() const { return has_includes_; }
  bool has_once() const { return has_once_; }
  // Whether the file has "#pragma once" only under an #if.
  bool once_is_conditional() const { return has_once_ && !has_plain_once_; }
  // The file's include guard, or "": a macro that is defined inside an #ifndef around all its code.
  const std::string& guard() const { return guard_; }

 private:
  std::string FindGuard() const;

  const std::string text_;
  const std::string code_;
  std::vector<Line> lines_;
  bool has_includes_ = false;
  bool has_once_ = false;
  bool has_plain_once_ = false;
  std::string guard_;
};

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_PARSED_SOURCE_H_
