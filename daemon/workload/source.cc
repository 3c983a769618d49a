#include "daemon/workload/source.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "daemon/status/status.h"
#include "daemon/workload/confinement.h"
#include "daemon/workload/digest.h"

namespace hone {
namespace {

constexpr size_t kMaxIncludeDepth = 32;

// The name and the rest of a preprocessor directive; both empty for any other line.
std::pair<absl::string_view, absl::string_view> SplitDirective(absl::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, "#")) return {};
  line = absl::StripLeadingAsciiWhitespace(line);
  const auto in_name = [](char c) { return absl::ascii_isalpha(c) || c == '_'; };
  const size_t length = std::ranges::find_if_not(line, in_name) - line.begin();
  return {line.substr(0, length), absl::StripLeadingAsciiWhitespace(line.substr(length))};
}

std::string Quoted(std::string path) {
  std::ranges::replace(path, '"', '\'');
  std::ranges::replace_if(path, absl::ascii_iscntrl, ' ');
  return absl::StrCat("\"", path, "\"");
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
      if (std::ssize(out_) > kMaxSourceBytes) break;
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
    absl::Status found = files_.Read(path, kMaxTextFileBytes).status();
    if (absl::IsNotFound(found) && files_.Read(name, kMaxTextFileBytes).ok()) {
      path = NormalPath(name);
      found = absl::OkStatus();
    }
    if (absl::IsNotFound(found) && conditional) {
      absl::StrAppend(&out_, "#error there is no file ", Quoted(name), "\n");
      return absl::OkStatus();
    }
    HONE_RETURN_IF_ERROR(found);
    // A file that includes itself, however indirectly, relies on a guard to get nothing.
    if (open_.contains(path)) return absl::OkStatus();
    HONE_ASSIGN_OR_RETURN(const std::string text, files_.ReadText(path));
    return Append(path, text, conditional);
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
  return ConfineSource(inliner.Take());
}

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

LineMap::LineMap(absl::string_view source) : stretches_({{1, "<parameters>", 1}}) {
  int64_t next = 1;
  for (absl::string_view text : absl::StrSplit(source, '\n')) {
    ++next;
    if (!absl::ConsumePrefix(&text, "#line ")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits(" \"", 1));
    int line = 0;
    if (!absl::SimpleAtoi(parts.first, &line)) continue;
    const absl::string_view file = absl::StripSuffix(parts.second, "\"");
    const bool named = !file.empty() && file.size() <= kMaxPathBytes;
    stretches_.push_back({next, named ? file : stretches_.back().file, line});
  }
}

std::string LineMap::PlaceOf(int64_t line) const {
  const Stretch& stretch = *(std::ranges::upper_bound(stretches_, line, {}, &Stretch::first) - 1);
  return absl::StrCat(stretch.file, ":", stretch.line + line - stretch.first);
}

std::string RestoreLineNumbers(const std::string& log, const std::string& source) {
  const LineMap map(source);
  const std::vector<absl::string_view> pieces = absl::StrSplit(log, "<kernel>:");
  std::string restored(pieces[0]);
  for (const absl::string_view piece : absl::MakeSpan(pieces).subspan(1)) {
    const size_t colon = piece.find(':');
    int line = 0;
    if (colon != absl::string_view::npos && absl::SimpleAtoi(piece.substr(0, colon), &line) &&
        line > 0) {
      absl::StrAppend(&restored, map.PlaceOf(line), piece.substr(colon));
    } else {
      absl::StrAppend(&restored, "<kernel>:", piece);
    }
  }
  return restored;
}

}  // namespace hone
