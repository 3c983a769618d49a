#ifndef HONE_CORE_BASE_DIRECTIVE_H_
#define HONE_CORE_BASE_DIRECTIVE_H_

// This header needs only the standard library, so that the OpenCL layer can include it.

#include <algorithm>
#include <optional>
#include <string_view>

namespace hone {

// A preprocessor directive in two pieces, each without the spaces around it.
struct Directive {
  std::string_view name;  // For example "include".
  std::string_view rest;  // For example "<tiles.h>".
};

// Splits one line of C. The pieces point into `line`, and are empty if it is not a directive.
inline Directive SplitDirective(std::string_view line) {
  const auto trim = [](std::string_view text) {
    constexpr std::string_view kSpaces = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
  };
  line = trim(line);
  if (!line.starts_with('#')) return {};
  line = trim(line.substr(1));
  const auto in_name = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  const size_t length = std::ranges::find_if_not(line, in_name) - line.begin();
  return {line.substr(0, length), trim(line.substr(length))};
}

// If `line` is an #include, returns the file's name as a view into `line`.
inline std::optional<std::string_view> IncludedName(std::string_view line) {
  const auto [name, rest] = SplitDirective(line);
  const size_t end = rest.find_first_of("\">", 1);
  if (name != "include" || end == rest.npos || (rest[0] != '"' && rest[0] != '<')) return {};
  return rest.substr(1, end - 1);
}

}  // namespace hone

#endif  // HONE_CORE_BASE_DIRECTIVE_H_
