#include "daemon/workload/source.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "daemon/status/status.h"
#include "daemon/workload/digest.h"

namespace hone {
namespace {

constexpr size_t kMaxIncludeDepth = 32;

// `text` with its comments turned into spaces, so that lines and columns stay where they were.
std::string BlankComments(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char first = text[at];
    if (first == '"' || first == '\'') {
      for (++at; at < text.size() && text[at] != first && text[at] != '\n'; ++at) {
        if (text[at] == '\\') ++at;
      }
    } else if (first == '/' && (text[at + 1] == '/' || text[at + 1] == '*')) {
      const bool block = text[at + 1] == '*';
      size_t end = text.find(block ? "*/" : "\n", at + 2);
      end = end == std::string::npos ? text.size() : end + (block ? 2 : 0);
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    }
  }
  return text;
}

// The name and the rest of a preprocessor directive; both empty for any other line.
std::pair<absl::string_view, absl::string_view> SplitDirective(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, "#")) return {};
  line = absl::StripLeadingAsciiWhitespace(line);
  const size_t length = std::ranges::find_if_not(line, absl::ascii_isalpha) - line.begin();
  return {line.substr(0, length), absl::StripLeadingAsciiWhitespace(line.substr(length))};
}

std::string Quoted(const std::string& path) {
  return absl::StrCat("\"", absl::StrReplaceAll(path, {{"\"", "'"}, {"\n", " "}}), "\"");
}

std::string OnceMacro(const std::string& path) { return "HONE_ONCE_" + Digest(path); }

class Inliner {
 public:
  explicit Inliner(Files& files) : files_(files) {}

  absl::Status Append(const std::string& path, const std::string& text, bool conditional) {
    if (open_.size() >= kMaxIncludeDepth) {
      return Invalid("includes are nested deeper than the limit of ", kMaxIncludeDepth);
    }
    const std::string blanked = BlankComments(text);
    const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
    const std::vector<absl::string_view> code = absl::StrSplit(blanked, '\n');
    const auto is_once = [](absl::string_view line) {
      return SplitDirective(line) ==
             std::pair<absl::string_view, absl::string_view>("pragma", "once");
    };
    const bool once = std::ranges::any_of(code, is_once);
    if (once)
      absl::StrAppend(&out_, "#ifndef ", OnceMacro(path), "\n#define ", OnceMacro(path), "\n");
    absl::StrAppend(&out_, "#line 1 ", Quoted(path), "\n");

    open_.insert(path);
    int depth = 0;
    bool inlined = false;
    for (size_t k = 0; k < lines.size(); ++k) {
      const auto [name, rest] = SplitDirective(code[k]);
      if (absl::StartsWith(name, "if")) ++depth;
      if (name == "endif") --depth;
      if (name == "include" || is_once(code[k])) {
        // The directive goes, but a comment that opens or closes on its line must still do so.
        const size_t start = code[k].find('#');
        const size_t end = code[k].find_last_not_of(" \t") + 1;
        absl::StrAppend(&out_, lines[k].substr(0, start), "\n");
        if (name == "include") {
          HONE_RETURN_IF_ERROR(
              At(absl::StrCat(path, ":", k + 1), Include(path, rest, conditional || depth > 0)));
        }
        absl::StrAppend(&out_, "#line ", k + 1, " ", Quoted(path), "\n", lines[k].substr(end),
                        "\n");
        inlined = true;
        continue;
      }
      absl::StrAppend(&out_, lines[k], "\n");
      // A skipped branch also skips the #line after its include, so the next branch repeats it.
      const bool branches = name == "endif" || name == "else" || name == "elif";
      const bool continues = absl::EndsWith(lines[k], "\\") || absl::StrContains(lines[k], "/*");
      if (inlined && branches && !continues) {
        absl::StrAppend(&out_, "#line ", k + 2, " ", Quoted(path), "\n");
      }
    }
    open_.erase(path);
    if (once) out_ += "#endif\n";
    if (std::ssize(out_) > kMaxSourceBytes) {
      return Invalid("with its includes, the source is larger than the limit of ",
                     kMaxSourceBytes >> 20, " MiB");
    }
    return absl::OkStatus();
  }

  std::string Take() { return std::move(out_); }

 private:
  static constexpr int64_t kMaxSourceBytes = 2 * kMaxTextFileBytes;

  absl::Status Include(const std::string& includer, absl::string_view target, bool conditional) {
    const bool named = target.size() > 2 && ((target.front() == '"' && target.back() == '"') ||
                                             (target.front() == '<' && target.back() == '>'));
    if (!named) return Invalid("#include must name its file in quotes");
    const std::string name(target.substr(1, target.size() - 2));
    std::string path = NormalPath(std::filesystem::path(includer).parent_path() / name);
    absl::StatusOr<std::string> text = files_.ReadText(path);
    if (absl::IsNotFound(text.status())) {
      if (auto beside_manifest = files_.ReadText(name); beside_manifest.ok()) {
        path = NormalPath(name);
        text = std::move(beside_manifest);
      }
    }
    if (absl::IsNotFound(text.status()) && conditional) {
      absl::StrAppend(&out_, "#error there is no file ", Quoted(name), "\n");
      return absl::OkStatus();
    }
    HONE_RETURN_IF_ERROR(text.status());
    // A file that includes itself, however indirectly, relies on a guard to get nothing.
    return open_.contains(path) ? absl::OkStatus() : Append(path, *text, conditional);
  }

  Files& files_;
  std::set<std::string> open_;
  std::string out_;
};

}  // namespace

absl::StatusOr<std::string> InlineIncludes(Files& files, const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const std::string text, files.ReadText(path));
  Inliner inliner(files);
  HONE_RETURN_IF_ERROR(inliner.Append(NormalPath(path), text, /*conditional=*/false));
  return inliner.Take();
}

std::string RestoreLineNumbers(const std::string& log, const std::string& source) {
  std::vector<std::pair<std::string, std::string>> origins;
  absl::string_view file = "<parameters>";
  int line = 1;
  for (absl::string_view text : absl::StrSplit(source, '\n')) {
    origins.emplace_back(absl::StrCat("<kernel>:", origins.size() + 1, ":"),
                         absl::StrCat(file, ":", line++, ":"));
    if (!absl::ConsumePrefix(&text, "#line ")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits(" \"", 1));
    if (absl::SimpleAtoi(parts.first, &line) && !parts.second.empty()) {
      file = absl::StripSuffix(parts.second, "\"");
    }
  }
  return absl::StrReplaceAll(log, origins);
}

}  // namespace hone
