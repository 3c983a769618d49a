#include "client/capture/definitions.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/expr/lexer.h"

namespace hone::capture {
namespace {

using expr::IsIdentifierCharacter;

// Returns the tokens of each logical line, as the preprocessor counts lines.
std::vector<Tokens> TokenLines(const std::string& source) {
  const std::string text = absl::StrReplaceAll(source, {{"\\\n", ""}});
  std::vector<Tokens> lines(1);
  for (size_t at = 0; at < text.size();) {
    const char first = text[at];
    size_t end = at + 1;
    if (first == '\n') {
      lines.emplace_back();
    } else if (first == '/' && text[end] == '/') {
      end = text.find('\n', at);
    } else if (first == '/' && text[end] == '*') {
      end = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else if (first == '"' || first == '\'') {
      while (end < text.size() && text[end] != first && text[end] != '\n') {
        end += text[end] == '\\' ? 2 : 1;
      }
      if (end < text.size() && text[end] == first) ++end;
    } else if (!absl::ascii_isspace(first)) {
      while (IsIdentifierCharacter(first) && IsIdentifierCharacter(text[end])) ++end;
      lines.back().push_back(text.substr(at, end - at));
    }
    at = end;
  }
  return lines;
}

// Returns the name of the function that the tokens define, or "" if that is not plain to see.
std::string FunctionName(const Tokens& tokens, const std::set<std::string>& macros) {
  if (tokens.back() != "}") return "";
  std::string name;
  int depth = 0;
  for (size_t k = 0; k < tokens.size() && tokens[k] != "{"; ++k) {
    if (depth == 0 && tokens[k] == "=") return "";
    if (depth == 0 && tokens[k] == "(" && k > 0 && tokens[k - 1] != "__attribute__") {
      if (!name.empty() || macros.contains(tokens[k - 1])) return "";
      name = tokens[k - 1];
    }
    depth += (tokens[k] == "(") - (tokens[k] == ")");
  }
  return name;
}

}  // namespace

std::vector<SourceDefinition> SplitDefinitions(const std::string& source) {
  std::vector<SourceDefinition> definitions;
  std::set<std::string> macros;
  std::vector<Tokens> pieces(1);
  int depth = 0;
  // If the branches of an #if leave braces unbalanced, it is unknown where any definition ends.
  bool balanced = true;
  std::vector<int> depths_at_if;
  for (Tokens& line : TokenLines(source)) {
    if (line.size() < 2 || line[0] != "#") {
      for (std::string& token : line) {
        depth += (token == "{") - (token == "}");
        balanced = balanced && depth >= 0;
        const bool ends = depth == 0 && (token == "}" || token == ";");
        pieces.back().push_back(std::move(token));
        if (ends) pieces.emplace_back();
      }
    } else if (line[1] == "define" && line.size() > 2) {
      macros.insert(line[2]);
      Tokens body(line.begin() + 3, line.end());
      balanced = balanced && std::ranges::count(body, "{") == std::ranges::count(body, "}");
      // A macro with braces may define a function of another name.
      const bool plain = std::ranges::count(body, "{") == 0;
      definitions.push_back({plain ? line[2] : "", /*is_macro=*/true, std::move(body)});
    } else if (line[1].starts_with("if")) {
      depths_at_if.push_back(depth);
    } else if ((line[1].starts_with("el") || line[1] == "endif") && !depths_at_if.empty()) {
      balanced = balanced && depth == depths_at_if.back();
      if (line[1] == "endif") depths_at_if.pop_back();
    }
  }
  for (Tokens& piece : pieces) {
    if (piece.empty()) continue;
    std::string name = balanced && depth == 0 ? FunctionName(piece, macros) : "";
    definitions.push_back({std::move(name), /*is_macro=*/false, std::move(piece)});
  }
  return definitions;
}

}  // namespace hone::capture
