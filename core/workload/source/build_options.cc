#include "core/workload/source/build_options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"
#include "core/workload/source/confinement.h"

namespace hone {
namespace {

constexpr size_t kMaxOptionsBytes = 4096;

// The allowed options: those of OpenCL and Clang, and then those of AMD, Arm, Intel and Qualcomm.
constexpr std::array kWholeOptions = {"-w",
                                      "-g",
                                      "-O0",
                                      "-O1",
                                      "-O2",
                                      "-O3",
                                      "-O4",
                                      "-O5",
                                      "-Os",
                                      "-ffast-math",
                                      "-funroll-loops",
                                      "-fno-unroll-loops",
                                      "-mcumode",
                                      "-mno-cumode",
                                      "-mwavefrontsize64",
                                      "-mno-wavefrontsize64"};
constexpr std::array kOptionFamilies = {
    "-cl-",      "-W",        "-std=",        "-ffp-contract=", "-fbin-",
    "-fno-bin-", "-fkernel-", "-fno-kernel-", "-ze-opt-",       "-qcom-"};

bool IsPlainOption(absl::string_view word) {
  // A comma would let an option such as "-Wp," pass on any other option.
  const absl::string_view marks = absl::StartsWith(word, "-cl-") ? "-_=.+,:" : "-_=.+";
  const auto is_plain = [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(marks, c);
  };
  const auto starts = [&](const char* family) { return absl::StartsWith(word, family); };
  return std::ranges::find(kWholeOptions, word) != kWholeOptions.end() ||
         (std::ranges::any_of(kOptionFamilies, starts) && std::ranges::all_of(word, is_plain));
}

// NVRTC's options that name no file, without their dashes: those that take no value, and those that
// do. Each starts with one dash or two.
constexpr std::array kNvrtcFlags = {"use_fast_math",      "extra-device-vectorization",
                                    "restrict",           "lineinfo",
                                    "generate-line-info", "G",
                                    "device-debug",       "w",
                                    "disable-warnings",   "device-int128"};
constexpr std::array kNvrtcSettings = {"std",           "maxrregcount", "ftz",
                                       "fmad",          "prec-div",     "prec-sqrt",
                                       "diag-suppress", "Xptxas",       "ptxas-options"};
// These are nvcc's, or Hone's own choice, and ask for what NVRTC does here anyway.
constexpr std::array kNvrtcDefaults = {"O2",
                                       "O3",
                                       "default-device",
                                       "device-as-default-execution-space",
                                       "expt-relaxed-constexpr",
                                       "expt-extended-lambda",
                                       "extended-lambda",
                                       "Wno-deprecated-gpu-targets"};
constexpr std::array kPtxasOptions = {"-O0",      "-O1",         "-O2",      "-O3",
                                      "-v",       "-dlcm=ca",    "-dlcm=cg", "-dlcm=cs",
                                      "-dlcm=cv", "-warn-spills"};

// Returns the option that starts with `word` as one string, which is empty if NVRTC needs none, or
// else nothing if it is not allowed. Moves `next` past a value that is a word of its own.
std::optional<std::string> TakeNvrtcOption(std::string word, const std::vector<std::string>& words,
                                           size_t& next) {
  const auto lists = [](const auto& list, const std::string& item) {
    return std::ranges::find(list, item) != list.end();
  };
  if (!word.starts_with('-')) return std::nullopt;
  const size_t dashes = word.starts_with("--") ? 2 : 1;
  const std::string name = word.substr(dashes, word.find('=') - dashes);
  if (lists(kNvrtcDefaults, word.substr(dashes))) return "";
  if (lists(kNvrtcFlags, word.substr(dashes))) return word;
  if (!lists(kNvrtcSettings, name)) return std::nullopt;
  if (!absl::StrContains(word, '=') && next < words.size()) word += "=" + words[next++];
  const std::string value = word.substr(std::min(word.size(), dashes + name.size() + 1));
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '+'; };
  const bool is_allowed = absl::StrContains(name, "ptxas")
                              ? lists(kPtxasOptions, value)
                              : !value.empty() && std::ranges::all_of(value, is_plain);
  return is_allowed ? std::optional(word) : std::nullopt;
}

std::vector<std::string> OptionWords(const std::string& options) {
  return absl::StrSplit(options, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

// Whether `word` is the value of `option`, as in "-cl-nv-maxrregcount 64" or "-cl-nv-arch sm_90".
bool IsOptionValue(absl::string_view word, absl::string_view option) {
  if (absl::StartsWith(word, "sm_")) word.remove_prefix(3);
  return absl::StartsWith(option, "-cl-") && std::ranges::all_of(word, absl::ascii_isdigit);
}

// Whether a driver that ignores quotes could take this word of a quoted -D for an option or a file.
bool MayNameFile(absl::string_view quoted) {
  const std::string word = absl::StrReplaceAll(quoted, {{"\"", ""}, {"'", ""}});
  const bool is_option = word[0] == '-' && word.size() > 1 && !absl::ascii_isdigit(word[1]);
  return is_option || word[0] == '@' || (word != "/" && absl::StrContains(word, '/'));
}

// Checks the -D or -U whose first word is `text`, and moves `next` past its remaining words.
absl::Status TakeDefinition(std::string text, const std::vector<std::string>& words, size_t& next) {
  const std::string name =
      absl::StrReplaceAll(text.substr(0, text.find_first_of("=(")), {{"\"", ""}});
  if (!expr::IsIdentifier(name))
    return Invalid("-D and -U take a macro's name, not \"", text, "\"");
  while (std::ranges::count(text, '"') % 2 == 1) {
    if (next == words.size())
      return Invalid("the definition of ", name, " lacks its closing quote");
    if (MayNameFile(words[next])) {
      return Invalid("some drivers would take ", words[next], " for an option or a file; define ",
                     name, " without spaces, or as a parameter");
    }
    absl::StrAppend(&text, " ", words[next++]);
  }
  absl::StrReplaceAll({{"\\\"", "\""}}, &text);
  HONE_RETURN_IF_ERROR(At(name, CheckMacroText(text)));
  return At(name, CheckMacroText(absl::StrReplaceAll(text, {{"\"", ""}})));
}

}  // namespace

absl::Status CheckBuildOptions(const std::string& options, v1::Language language) {
  if (options.size() > kMaxOptionsBytes) {
    return Invalid("the options are longer than the limit of ", kMaxOptionsBytes, " bytes");
  }
  const std::vector<std::string> words = OptionWords(options);
  for (size_t next = 0; next < words.size();) {
    const std::string& word = words[next++];
    if (word.starts_with("-D") || word.starts_with("-U")) {
      const bool apart = word.size() == 2 && next < words.size();
      const std::string first = apart ? words[next++] : word.substr(2);
      HONE_RETURN_IF_ERROR(TakeDefinition(first, words, next));
    } else if (language == v1::LANGUAGE_CUDA) {
      if (TakeNvrtcOption(word, words, next)) continue;
      return Invalid(
          "the option ", word, " is not supported; ",
          absl::StrContains(word, "arch") ? "Hone compiles for the device's own architecture"
          : word.starts_with("-I")
              ? "an #include is found beside its file, beside the manifest, or in the toolkit"
              : "use -D, -U, -std, --use_fast_math, --maxrregcount or another of NVRTC's that "
                "names no file");
    } else if (IsPlainOption(word)) {
      if (next < words.size() && IsOptionValue(words[next], word)) ++next;
    } else {
      return Invalid("the option ", word, " is not supported; ",
                     absl::StartsWithIgnoreCase(word, "-i")
                         ? "an #include is found beside its file, or else beside the manifest"
                         : "use -D, -U, -cl-*, -w, -W*, -g, -O* or a vendor's that names no file");
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> NvrtcOptions(const std::string& options) {
  const std::vector<std::string> words = OptionWords(options);
  std::vector<std::string> taken;
  for (size_t next = 0; next < words.size();) {
    std::string word = words[next++];
    if (word.starts_with("-D") || word.starts_with("-U")) {
      if (word.size() == 2 && next < words.size()) word += words[next++];
      while (std::ranges::count(word, '"') % 2 == 1 && next < words.size())
        absl::StrAppend(&word, " ", words[next++]);
      // Quotes group words, as in a shell, unless they are escaped.
      taken.push_back(absl::StrReplaceAll(word, {{"\\\"", "\""}, {"\"", ""}}));
    } else if (word = TakeNvrtcOption(word, words, next).value_or(""); !word.empty()) {
      taken.push_back(word);
    }
  }
  return taken;
}

}  // namespace hone
