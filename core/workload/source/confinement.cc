#include "core/workload/source/confinement.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"
#include "core/workload/source/source.h"

namespace hone {
namespace {

constexpr size_t kMaxMacroBytes = 1024;
constexpr std::array kFileDirectives = {"include", "include_next", "import", "embed",
                                        "__include_macros"};
constexpr std::array kFileOperators = {"__has_include", "__has_include_next", "__has_embed"};

template <typename Words>
bool IsOneOf(absl::string_view word, const Words& words) {
  return std::ranges::find(words, word) != words.end();
}

// Clang accepts Unicode's spaces too, so any byte outside ASCII may be a space.
bool MayBeSpace(char c) { return c != '\n' && !absl::ascii_isgraph(c); }

// Removes the spaces after a backslash that ends a line. With them, compilers disagree about
// whether the line continues.
std::string TrimAfterContinuations(const std::string& source) {
  std::string trimmed;
  for (absl::string_view line : absl::StrSplit(source, '\n')) {
    const absl::string_view stripped = absl::StripTrailingAsciiWhitespace(line);
    const bool splices = absl::EndsWith(stripped, "\\") || absl::EndsWith(stripped, "?\?/");
    absl::StrAppend(&trimmed, splices ? stripped : line, "\n");
  }
  trimmed.pop_back();
  return trimmed;
}

// A source as the preprocessor sees it: with its continued lines joined, and with the trigraphs for
// "#" and the backslash replaced.
class JoinedSource {
 public:
  explicit JoinedSource(absl::string_view source) {
    for (size_t at = 0; at < source.size(); ++at) {
      const absl::string_view next = source.substr(at, 3);
      if (absl::StartsWith(next, "\\\n")) {
        ++at;
        continue;
      }
      const char trigraph = next == "?\?=" ? '#' : next == "?\?/" ? '\\' : '\0';
      if (trigraph != '\0') at += 2;
      text_ += trigraph != '\0' ? trigraph : source[at];
      ends_.push_back(static_cast<uint32_t>(at + 1));
    }
    // Working backwards keeps this linear: no comment is scanned more than once.
    skips_.assign(text_.size() + 1, static_cast<uint32_t>(text_.size()));
    std::array<size_t, 3> closings = {text_.size(), text_.size(), text_.size()};
    for (size_t at = text_.size(); at-- > 0;) {
      closings = {Has(at, "*/") ? at + 2 : closings[0], closings[0], closings[1]};
      skips_[at] = Has(at, "/*")           ? skips_[closings[2]]
                   : MayBeSpace(text_[at]) ? skips_[at + 1]
                                           : static_cast<uint32_t>(at);
    }
  }

  const std::string& text() const { return text_; }
  bool Has(size_t at, absl::string_view part) const {
    return absl::StartsWith(absl::string_view(text_).substr(at), part);
  }
  // Returns the offset in the original source just after the character at `at`.
  size_t End(size_t at) const { return ends_[at]; }

  // Moves `at` past spaces and comments, and then past one word, which it returns. A backslash
  // counts as a word, since it may start the escape for a Unicode space.
  absl::string_view TakeWord(size_t& at) const {
    const size_t start = at = skips_[at];
    while (at < text_.size() && expr::IsIdentifierCharacter(text_[at])) ++at;
    return absl::string_view(text_).substr(start, at == start && Has(at, "\\") ? 1 : at - start);
  }

 private:
  std::string text_;
  std::vector<uint32_t> ends_;
  std::vector<uint32_t> skips_;  // For each offset, the next one outside spaces and comments.
};

bool PragmaOpensFile(const JoinedSource& joined, size_t at) {
  const absl::string_view first = joined.TakeWord(at);
  if (first == "include_alias" || first == "\\") return true;
  return (first == "GCC" || first == "clang") &&
         IsOneOf(joined.TakeWord(at), std::array{"dependency", "module", "\\"});
}

// Returns the name of the directive whose "#" ends at `at` if it opens a file, and otherwise "".
absl::string_view FileDirective(const JoinedSource& joined, size_t at) {
  const absl::string_view name = joined.TakeWord(at);
  const bool opens = IsOneOf(name, kFileDirectives) || name == "\\" ||
                     (name == "pragma" && PragmaOpensFile(joined, at));
  return opens ? name : "";
}

// Returns the offset of the last character of each "#" or "%:" that some compiler could take for
// the start of a directive, because only spaces separate it from a line's start or a comment's end.
std::vector<size_t> DirectiveMarks(const JoinedSource& joined) {
  std::vector<size_t> marks;
  bool first = true;
  bool unsure = false;  // Set after a backslash, which may start the escape for a space.
  const std::string& text = joined.text();
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (at > 0 && joined.Has(at - 1, "*/"))) {
      first = true;
      unsure = unsure && text[at] != '\n';
    } else if (!MayBeSpace(text[at])) {
      if ((first || unsure) && text[at] == '#') marks.push_back(at);
      if ((first || unsure) && joined.Has(at, "%:")) marks.push_back(at + 1);
      unsure |= first && text[at] == '\\';
      first = false;
    }
  }
  return marks;
}

// Decodes and joins the adjacent string literals that start at `at`, and moves `at` past them.
std::string TakeLiterals(absl::string_view code, size_t& at) {
  std::string joined;
  while (at < code.size() && code[at] == '"') {
    const size_t start = ++at;
    while (at < code.size() && code[at] != '"' && code[at] != '\n') at += code[at] == '\\' ? 2 : 1;
    const absl::string_view written = code.substr(start, at - start);
    std::string decoded;
    absl::StrAppend(&joined, absl::CUnescape(written, &decoded) ? decoded : written);
    at = std::min(code.find_first_not_of(" \t\n", at + 1), code.size());
  }
  return joined;
}

// Names the pragma or assembler directive at the start of `text` if it opens a file, or returns "".
absl::string_view FileCommand(absl::string_view text) {
  const auto takes_file = [&](absl::string_view command) {
    return absl::StartsWithIgnoreCase(text, command) &&
           absl::StartsWith(absl::StripLeadingAsciiWhitespace(text.substr(command.size())), "\"");
  };
  if (absl::StartsWithIgnoreCase(text, ".incbin")) return ".incbin";
  if (takes_file(".include")) return ".include";
  if (!absl::StartsWith(text, "GCC") && !absl::StartsWith(text, "clang")) return "";
  text = absl::StripLeadingAsciiWhitespace(text.substr(text[0] == 'G' ? 3 : 5));
  if (absl::StartsWith(text, "dependency")) return "the pragma \"dependency\"";
  return absl::StartsWith(text, "module") ? "the pragma \"module\"" : "";
}

// Returns the first operator, pragma or assembler directive that opens a file, with its offset.
std::pair<absl::string_view, size_t> FindFileWord(absl::string_view code) {
  for (size_t at = 0; at < code.size();) {
    const size_t start = at;
    absl::string_view found = FileCommand(code.substr(at));  // A macro may stringify it.
    if (code[at] == '"') {
      const std::string literal = TakeLiterals(code, at);
      for (size_t k = 0; k < literal.size() && found.empty(); ++k) {
        found = FileCommand(absl::string_view(literal).substr(k));
      }
    } else if (expr::IsIdentifierCharacter(code[at])) {
      while (at < code.size() && expr::IsIdentifierCharacter(code[at])) ++at;
      const absl::string_view word = code.substr(start, at - start);
      if (IsOneOf(word, kFileOperators)) found = word;
    } else {
      at += code.substr(at, 3) == "'\"'" ? 3 : 1;
    }
    if (!found.empty()) return {found, start};
  }
  return {};
}

absl::Status OpensFileError(absl::string_view what) {
  return Invalid(what, " could reach outside the workload's files; only a plain #include \"file\" ",
                 "may open one");
}

}  // namespace

absl::StatusOr<std::string> ConfineSource(const std::string& source) {
  const std::string trimmed = TrimAfterContinuations(source);
  const auto place = [&](size_t end) {
    return LineMap(trimmed).PlaceOf(1 + std::count(trimmed.data(), trimmed.data() + end, '\n'));
  };
  // Whether this trigraph continues a line depends on the compiler's settings.
  if (const size_t at = trimmed.find("?\?/\n"); at != std::string::npos) {
    return Invalid(place(at), ": a line may not end with the trigraph ?\?/; write a backslash");
  }
  const JoinedSource joined(trimmed);
  const std::string code = BlankComments(joined.text());
  std::string confined;
  size_t copied = 0;
  for (const size_t mark : DirectiveMarks(joined)) {
    const absl::string_view name = FileDirective(joined, mark + 1);
    if (name.empty()) continue;
    const size_t end = joined.End(mark);
    if (code[mark] != ' ') return At(place(end), OpensFileError(absl::StrCat("this #", name)));
    absl::StrAppend(&confined, trimmed.substr(copied, end - copied), "error ");
    copied = end;
  }
  if (const auto [word, at] = FindFileWord(code); !word.empty()) {
    return At(place(joined.End(at)), OpensFileError(word));
  }
  return confined + trimmed.substr(copied);
}

absl::Status CheckMacroText(const std::string& text) {
  const auto breaks_out = [](char c) { return c == '\\' || (absl::ascii_iscntrl(c) && c != '\t'); };
  if (text.size() > kMaxMacroBytes || std::ranges::any_of(text, breaks_out) ||
      absl::StrContains(text, "?\?/") || BlankComments(text + "\n;").back() != ';') {
    return Invalid("a macro's text is one line of at most ", kMaxMacroBytes,
                   " bytes, without a backslash or an open comment");
  }
  const std::string line = "#define M " + text;
  return ConfineSource(line).value_or("") == line ? absl::OkStatus()
                                                  : OpensFileError("a macro's text");
}

}  // namespace hone
