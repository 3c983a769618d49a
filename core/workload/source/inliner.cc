#include "core/workload/source/inliner.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/workload/source/confinement.h"
#include "core/workload/source/known_macros.h"
#include "core/workload/source/parsed_source.h"
#include "core/workload/source/source.h"

namespace hone {
namespace {

constexpr int kMaxIncludeDepth = 32;
constexpr int64_t kMaxSourceBytes = 2 * kMaxTextFileBytes;
// Bounds the work of all passes, counting text that is inlined and then dropped as empty.
constexpr int64_t kMaxVisitedBytes = 16 * kMaxSourceBytes;
constexpr int64_t kVisitedBytesPerInclude = 128;
// A self-inclusion that has no visible end is unrolled up to this size.
constexpr int64_t kMaxUnrolledBytes = 512 << 10;

std::string Quoted(std::string path) {
  std::ranges::replace(path, '"', '\'');
  std::ranges::replace_if(path, absl::ascii_iscntrl, ' ');
  return absl::StrCat("\"", path, "\"");
}

std::string OnceMacro(const std::string& path) { return "HONE_ONCE_" + Digest(path); }

// Whether an #include of a file that the workload lacks may mean one of a C++ compiler's own. Many
// sources name those in quotes, but any other name in quotes is more likely a mistake.
bool MayBeOwnHeader(absl::string_view target) {
  constexpr std::array kStarts = {
      "assert.h", "cooperative_groups", "cub/",   "cuComplex.h", "cuda",     "device_",
      "float.h",  "limits.h",           "math",   "mma.h",       "stddef.h", "stdint.h",
      "stdio.h",  "stdlib.h",           "vector_"};
  const absl::string_view name = target.substr(1, target.size() - 2);
  const auto starts = [&](const char* start) { return absl::StartsWith(name, start); };
  return IsPlainHeaderName(name) && (target[0] == '<' || std::ranges::any_of(kStarts, starts));
}

// The state that all passes over one source share.
struct InlinerInputs {
  Files& files;
  const Language& language;
  std::map<std::string, ParsedSource> parsed;
  std::map<std::string, int> change_counts;  // How many lines define or undefine each macro.
  // The files that are included twice, and are guarded only by a "#pragma once" under an #if.
  std::set<std::string> perhaps_once;
  int64_t visited_bytes = 0;
};

struct InlinedSource {
  std::string text;
  bool is_cut = false;  // Whether an #error stands for a deeper self-inclusion.
};

// Makes one pass over a source. A file that includes itself is inlined again, up to
// `most_reentries` levels, unless every build would skip all of it. Fails with RESOURCE_EXHAUSTED
// past a limit.
class Inliner {
 public:
  Inliner(InlinerInputs& sources, Repeats repeats, int most_reentries)
      : sources_(sources), repeats_(repeats), most_reentries_(most_reentries) {}

  absl::StatusOr<InlinedSource> Run(const std::string& path) && {
    HONE_ASSIGN_OR_RETURN(const ParsedSource* file, Parse(path));
    HONE_RETURN_IF_ERROR(Append(path, *file, /*conditional=*/false));
    std::string checks;
    for (const std::string& guard : trusted_guards_) {
      absl::StrAppend(&checks, "#ifdef ", guard, "\n#error the include guard ", guard,
                      " is also a parameter or an option; rename one\n#endif\n");
    }
    return InlinedSource{checks + out_, is_cut_};
  }

 private:
  bool drops_repeats() const { return repeats_ == Repeats::kDropped || reentries_ > 0; }

  absl::StatusOr<const ParsedSource*> Parse(const std::string& path) {
    if (!sources_.parsed.contains(path)) {
      HONE_ASSIGN_OR_RETURN(std::string text, sources_.files.ReadText(path));
      const ParsedSource& file = sources_.parsed.try_emplace(path, std::move(text)).first->second;
      for (const ParsedSource::Line& line : file.lines()) {
        if (line.directive != "define" && line.directive != "undef") continue;
        ++sources_.change_counts[std::string(line.rest.substr(0, line.rest.find_first_of(" \t(")))];
      }
    }
    return &sources_.parsed.at(path);
  }

  absl::Status CheckSize() const {
    if (std::ssize(out_) <= kMaxSourceBytes && sources_.visited_bytes <= kMaxVisitedBytes) {
      return absl::OkStatus();
    }
    return absl::ResourceExhaustedError(
        absl::StrCat("with its includes, the source is larger than the limit of ",
                     kMaxSourceBytes >> 20, " MiB"));
  }

  // Updates what is known about macros with a line that has just been written.
  void Follow(absl::string_view directive, absl::string_view rest, bool has_effect) {
    if (has_effect && !macros_.unreachable()) ++effect_count_;
    macros_.Follow(directive, rest);
  }

  void WriteDirective(absl::string_view name, const std::string& rest = "") {
    absl::StrAppend(&out_, "#", name, rest.empty() ? "" : " ", rest, "\n");
    Follow(name, rest, name == "define" || name == "error");
  }

  void WriteLine(const ParsedSource::Line& line) {
    absl::StrAppend(&out_, line.text, "\n");
    // A comment that is left open may carry a condition on to a later line.
    const bool may_go_on = (line.directive == "if" || line.directive == "elif") &&
                           absl::StrContains(line.text, "/*") &&
                           !absl::StrContains(line.text, "*/");
    Follow(line.continues_previous ? "" : line.directive, may_go_on ? "" : line.rest,
           !line.is_blank() && !line.is_branching());
  }

  // Records that every build that reaches this point has included `path`, and so also the files
  // that `path` always includes. Otherwise a guard that may have been set under an #if would leave
  // those files unknown, and each level of headers would double the text.
  void NoteIncluded(const std::string& path, std::set<std::string>& seen) {
    sources_.visited_bytes += std::ssize(path);
    if (open_.contains(path) || !seen.insert(path).second) return;
    const ParsedSource& file = sources_.parsed.at(path);
    if (file.has_once() && !file.once_is_conditional()) macros_.SetDefined(OnceMacro(path), true);
    if (!file.guard().empty()) {
      if (sources_.change_counts[file.guard()] != 1) return;
      macros_.SetDefined(file.guard(), true);
      if (file.has_includes()) trusted_guards_.insert(file.guard());
    }
    for (const std::string& inner : always_included_[path]) NoteIncluded(inner, seen);
  }

  absl::Status Append(const std::string& path, const ParsedSource& file, bool conditional) {
    if (std::ssize(open_) >= kMaxIncludeDepth) {
      return absl::ResourceExhaustedError(
          absl::StrCat("includes are nested deeper than the limit of ", kMaxIncludeDepth));
    }
    entered_.insert(path);
    const bool defines_once_late = sources_.perhaps_once.contains(path);
    if (file.has_once()) {
      WriteDirective("ifndef", OnceMacro(path));
      if (!defines_once_late) WriteDirective("define", OnceMacro(path));
    }
    absl::StrAppend(&out_, "#line 1 ", Quoted(path), "\n");
    const auto opened = open_.insert(path);
    HONE_RETURN_IF_ERROR(AppendLines(path, file, conditional, defines_once_late));
    open_.erase(opened);
    if (file.has_once()) WriteDirective("endif");
    if (std::set<std::string> seen; repeats_ == Repeats::kDropped) NoteIncluded(path, seen);
    return CheckSize();
  }

  absl::Status AppendLines(const std::string& path, const ParsedSource& file, bool conditional,
                           bool defines_once) {
    int depth = 0;
    bool inlined = false;
    for (size_t k = 0; k < file.lines().size(); ++k) {
      const ParsedSource::Line& line = file.lines()[k];
      const absl::string_view name = line.directive;
      sources_.visited_bytes += std::ssize(line.text) + 1;
      HONE_RETURN_IF_ERROR(CheckSize());
      if (absl::StartsWith(name, "if")) ++depth;
      if (name == "endif") --depth;
      if (name == "include" || line.is_once()) {
        // The directive is removed, but a comment that opens or closes on its line is kept.
        const size_t start = line.code.find('#');
        const size_t end = line.code.find_last_not_of(" \t") + 1;
        absl::StrAppend(&out_, line.text.substr(0, start), "\n");
        if (name == "include") {
          HONE_RETURN_IF_ERROR(
              At(absl::StrCat(path, ":", k + 1), Include(path, line.rest, conditional || depth > 0,
                                                         depth == (file.guard().empty() ? 0 : 1))));
        } else if (defines_once) {
          WriteDirective("define", OnceMacro(path));
        }
        absl::StrAppend(&out_, "#line ", k + 1, " ", Quoted(path), "\n", line.text.substr(end),
                        "\n");
        inlined = true;
        continue;
      }
      WriteLine(line);
      // A skipped branch also skips the #line after its include, so the next branch needs its own.
      const bool branches = name == "endif" || name == "else" || name == "elif";
      const bool continues = absl::EndsWith(line.text, "\\") || absl::StrContains(line.text, "/*");
      if (inlined && branches && !continues) {
        absl::StrAppend(&out_, "#line ", k + 2, " ", Quoted(path), "\n");
      }
    }
    return absl::OkStatus();
  }

  // Returns `fault`, or under an #if writes an #error, which fails only the builds that reach it.
  absl::Status Fail(const absl::Status& fault, const std::string& error, bool conditional) {
    if (!conditional) return fault;
    WriteDirective("error", error);
    return absl::OkStatus();
  }

  // `always` means that the directive is under no #if in `includer`, apart from its include guard.
  absl::Status Include(const std::string& includer, absl::string_view target, bool conditional,
                       bool always) {
    if (drops_repeats() && macros_.unreachable()) return absl::OkStatus();
    sources_.visited_bytes += kVisitedBytesPerInclude;
    const bool named = target.size() > 2 && ((target.front() == '"' && target.back() == '"') ||
                                             (target.front() == '<' && target.back() == '>'));
    if (!named) {
      return Fail(Invalid("#include must name its file in quotes"),
                  "an include must name its file in quotes", conditional);
    }
    const std::string name(target.substr(1, target.size() - 2));
    std::string path = NormalPath(std::filesystem::path(includer).parent_path() / name);
    absl::Status found = sources_.files.Read(path, kMaxTextFileBytes).status();
    if (absl::IsNotFound(found) && sources_.files.Read(name, kMaxTextFileBytes).ok()) {
      path = NormalPath(name);
      found = absl::OkStatus();
    }
    if (absl::IsNotFound(found) && sources_.language.is_cpp && MayBeOwnHeader(target)) {
      absl::StrAppend(&out_, kOwnHeaderPragma, "<", name, ">\n");
      Follow("", "", /*has_effect=*/true);
      return absl::OkStatus();
    }
    if (absl::IsNotFound(found))
      return Fail(found, "there is no file " + Quoted(name), conditional);
    if (absl::StartsWith(path, "/") || absl::StartsWith(path, "../")) {
      return Fail(found, Quoted(name) + " is outside the folder of the manifest; copy it there",
                  conditional);
    }
    HONE_RETURN_IF_ERROR(found);
    HONE_ASSIGN_OR_RETURN(const ParsedSource* file, Parse(path));
    if (always) always_included_[includer].insert(path);
    if (entered_.contains(path) && file->once_is_conditional() &&
        (file->guard().empty() || sources_.change_counts[file->guard()] != 1)) {
      sources_.perhaps_once.insert(path);
    }
    if (open_.contains(path) || (drops_repeats() && entered_.contains(path))) {
      return Repeat(path, *file, conditional);
    }
    return Append(path, *file, conditional);
  }

  // Appends a file again, unless every build would skip all of it.
  absl::Status Repeat(const std::string& path, const ParsedSource& file, bool conditional) {
    if (macros_.unreachable() || macros_.IsDefined(OnceMacro(path)) == true ||
        (!file.guard().empty() && macros_.IsDefined(file.guard()) == true)) {
      return absl::OkStatus();
    }
    const int reenters = open_.contains(path) ? 1 : 0;
    if (reentries_ + reenters > most_reentries_ ||
        (reentries_ + reenters > 0 && std::ssize(open_) >= kMaxIncludeDepth)) {
      WriteDirective("error", absl::StrCat(Quoted(path), " includes itself too deeply; give it an ",
                                           "include guard, or end the recursion sooner"));
      is_cut_ = true;
      return absl::OkStatus();
    }
    const size_t size_before = out_.size();
    const int64_t effects_before = effect_count_;
    reentries_ += reenters;
    HONE_RETURN_IF_ERROR(Append(path, file, conditional || reentries_ > 0));
    reentries_ -= reenters;
    if (effect_count_ == effects_before) out_.resize(size_before);
    return absl::OkStatus();
  }

  InlinerInputs& sources_;
  const Repeats repeats_;
  const int most_reentries_;
  KnownMacros macros_;
  std::multiset<std::string> open_;
  std::set<std::string> entered_;
  std::map<std::string, std::set<std::string>> always_included_;
  std::set<std::string> trusted_guards_;  // The text assumes that these start undefined.
  int reentries_ = 0;
  int64_t effect_count_ = 0;  // How many written lines can affect some build.
  bool is_cut_ = false;
  std::string out_;
};

absl::StatusOr<InlinedSource> RunPass(InlinerInputs& sources, const std::string& path,
                                      Repeats repeats, int most_reentries) {
  const size_t known = sources.perhaps_once.size();
  absl::StatusOr<InlinedSource> inlined = Inliner(sources, repeats, most_reentries).Run(path);
  // A file is found to be perhaps_once only after its first copy is written, so a rerun is needed.
  if (sources.perhaps_once.size() == known) return inlined;
  return Inliner(sources, repeats, most_reentries).Run(path);
}

}  // namespace

absl::StatusOr<std::string> InlineIncludes(Files& files, const std::string& path, Repeats repeats,
                                           v1::Language language) {
  HONE_RETURN_IF_ERROR(files.Read(path, kMaxTextFileBytes).status());
  InlinerInputs sources{files, LanguageOf(language)};
  const auto run = [&](int most_reentries) {
    return RunPass(sources, NormalPath(path), repeats, most_reentries);
  };
  absl::StatusOr<InlinedSource> inlined = run(0);
  if (absl::IsResourceExhausted(inlined.status()) && repeats == Repeats::kKept) {
    repeats = Repeats::kDropped;
    sources.visited_bytes = 0;
    inlined = run(0);
  }
  if (!inlined.ok()) return Invalid(inlined.status().message());
  for (int reentries = 1; inlined->is_cut && reentries < kMaxIncludeDepth; ++reentries) {
    absl::StatusOr<InlinedSource> deeper = run(reentries);
    if (!deeper.ok()) break;
    if (reentries > 1 && deeper->is_cut && std::ssize(deeper->text) > kMaxUnrolledBytes) break;
    inlined = std::move(deeper);
  }
  return ConfineSource(inlined->text);
}

}  // namespace hone
