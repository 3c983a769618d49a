#include "client/capture/source_tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/expr/lexer.h"

namespace hone::capture {

std::vector<std::string_view> SplitTokens(const std::string& text) {
  using expr::IsIdentifierCharacter;
  std::vector<std::string_view> tokens;
  for (size_t at = 0; at < text.size();) {
    const char first = text[at];
    size_t end = at + 1;
    if (first == '/' && text[end] == '/') {
      end = text.find('\n', at);
    } else if (first == '/' && text[end] == '*') {
      end = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else if (first == '"' || first == '\'') {
      while (end < text.size() && text[end] != first && text[end] != '\n') {
        end += text[end] == '\\' ? 2 : 1;
      }
      if (end < text.size() && text[end] == first) ++end;
    } else if (first == '\n' || !absl::ascii_isspace(first)) {
      while (IsIdentifierCharacter(first) && IsIdentifierCharacter(text[end])) ++end;
      tokens.emplace_back(&text[at], end - at);
    }
    at = end;
  }
  return tokens;
}

}  // namespace hone::capture
