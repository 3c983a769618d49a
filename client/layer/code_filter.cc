#include "client/layer/code_filter.h"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

namespace hone::layer {
namespace {

using CodeTokens = std::vector<std::string_view>;

// The words that a declaration may have besides its type and its name.
constexpr std::array kQualifiers = {
    "const",  "constant", "enum",    "extern",   "global",   "inline",  "kernel",
    "local",  "long",     "private", "restrict", "short",    "signed",  "static",
    "struct", "typedef",  "union",   "unsigned", "volatile", "_Pragma", "_Static_assert"};
constexpr std::array kPlainDirectives = {"error", "line", "pragma", "undef", "warning"};

bool IsCodeBlank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool IsSmallLetter(char c) { return c >= 'a' && c <= 'z'; }
bool IsWordByte(char c) {
  return IsSmallLetter(c) || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// The length of the backslash and line break that the text starts with, or 0.
size_t SpliceLength(std::string_view text) {
  if (text.starts_with("\\\n")) return 2;
  return text.starts_with("\\\r\n") ? 3 : 0;
}

// The length of the comment, literal, word, splice or other byte that the text starts with.
size_t PieceLength(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  size_t end = std::max<size_t>(SpliceLength(text), 1);
  if (text.starts_with("//")) {
    while (end < text.size() && text[end] != '\n')
      end += std::max<size_t>(SpliceLength(text.substr(end)), 1);
  } else if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n')
      end += std::max<size_t>(SpliceLength(text.substr(end)), text[end] == '\\' ? 2 : 1);
    return end < text.size() && text[end] == text[0] ? end + 1 : 1;
  }
  while (end < text.size() && IsWordByte(text[0]) && IsWordByte(text[end])) ++end;
  return end;
}

// The tokens of each line, as the preprocessor counts lines.
std::vector<CodeTokens> CodeLines(std::string_view text) {
  std::vector<CodeTokens> lines(1);
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, PieceLength(text));
    text.remove_prefix(piece.size());
    if (piece == "\n") lines.emplace_back();
    if (!IsCodeBlank(piece[0]) && SpliceLength(piece) == 0) lines.back().push_back(piece);
  }
  return lines;
}

// Reads a text line by line. Each method returns false at something that C does not have.
class CodeChecker {
 public:
  explicit CodeChecker(std::string_view options) {
    for (const CodeTokens& line : CodeLines(options)) {
      for (const std::string_view word : line) {
        macros_.insert({word, word.substr(word.starts_with('D') ? 1 : 0)});  // As in -DNAME.
      }
    }
  }

  bool Read(const CodeTokens& line) {
    if (line.empty() || line[0] != "#")
      return std::ranges::all_of(line, [&](std::string_view token) { return ReadToken(token); });
    return line.size() == 1 || ReadDirective(line[1], line.size() > 2 ? line[2] : "");
  }

  bool IsComplete() const {
    return conditions_.empty() && place_.closers.empty() && place_.name_count == 0 &&
           !place_.is_in_value;
  }

 private:
  struct Place {
    std::string closers;  // Of the open brackets.
    // The rest describe the declaration that has begun at the top level.
    int name_count = 0;
    bool has_qualifier = false;
    bool is_in_value = false;
  };

  // Each branch of an #if starts at the same place, and the text goes on from the first one's end.
  struct Condition {
    Place start;
    std::vector<Place> ends;
  };

  bool ReadDirective(std::string_view name, std::string_view first) {
    if (name == "define") {
      macros_.insert(first);
    } else if (name == "include") {
      has_includes_ = true;
    } else if (name == "if" || name == "ifdef" || name == "ifndef") {
      conditions_.push_back({place_});
    } else if (name == "else" || name == "elif" || name == "endif") {
      if (conditions_.empty()) return false;
      Condition& condition = conditions_.back();
      condition.ends.push_back(place_);
      place_ = name == "endif" ? condition.ends[0] : condition.start;
      if (name == "endif") conditions_.pop_back();
    } else {
      return std::ranges::count(kPlainDirectives, name) > 0 || (name[0] >= '0' && name[0] <= '9');
    }
    return true;
  }

  // A word in capitals may be a macro from an included file.
  bool IsQualifier(std::string_view word) const {
    return word.starts_with("__") || macros_.contains(word) ||
           std::ranges::count(kQualifiers, word) > 0 ||
           (has_includes_ && std::ranges::none_of(word, IsSmallLetter));
  }

  bool ReadToken(std::string_view token) {
    constexpr std::string_view kOpeners = "([{";
    constexpr std::string_view kClosers = ")]}";
    if (const size_t kind = kOpeners.find(token[0]); kind != token.npos) {
      place_.closers += kClosers[kind];
      return place_.name_count > 0 || place_.has_qualifier;
    }
    if (kClosers.find(token[0]) != token.npos) {
      if (!place_.closers.ends_with(token)) return false;
      place_.closers.pop_back();
      if (token == "}" && place_.closers.empty() && !place_.is_in_value) place_ = {};
      return true;
    }
    return !place_.closers.empty() || ReadAtTopLevel(token);
  }

  bool ReadAtTopLevel(std::string_view token) {
    if (token == ";") {
      place_ = {};
    } else if (place_.is_in_value) {
      return token != "void" && token != "kernel" && token != "__kernel";
    } else if (token == "=") {
      place_.is_in_value = true;
      return place_.has_qualifier;  // A variable at the top level has an address space.
    } else if (token == ",") {
      place_.name_count = 1;
    } else if (!IsWordByte(token[0])) {
      return token == "*";
    } else if (IsQualifier(token)) {
      place_.has_qualifier = true;
    } else {
      return ++place_.name_count <= 2;
    }
    return true;
  }

  std::set<std::string_view> macros_;
  bool has_includes_ = false;
  Place place_;
  std::vector<Condition> conditions_;
};

}  // namespace

std::string WithoutComments(std::string_view text) {
  std::string code;
  bool line_has_code = false;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, PieceLength(text));
    text.remove_prefix(piece.size());
    if (!piece.starts_with("/*") && !piece.starts_with("//")) {
      code += piece;
      line_has_code = piece != "\n" && (line_has_code || !IsCodeBlank(piece[0]));
      continue;
    }
    // A line break within a comment does not end a directive.
    for (auto count = std::ranges::count(piece, '\n'); count > 0; --count)
      code += line_has_code ? " \\\n" : "\n";
    code.append(piece.starts_with("//") ? 0 : piece.size() - (piece.rfind('\n') + 1), ' ');
  }
  return code;
}

bool IsWhollyCode(std::string_view text, std::string_view options) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  CodeChecker checker(options);
  return std::ranges::all_of(CodeLines(text),
                             [&](const CodeTokens& line) { return checker.Read(line); }) &&
         checker.IsComplete();
}

}  // namespace hone::layer
