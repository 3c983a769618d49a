#include "runtime/cuda/translation_unit.h"

#include <cxxabi.h>

#include <algorithm>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/expr/lexer.h"
#include "core/workload/manifest/language_check.h"
#include "core/workload/source/source.h"
#include "hone/cuda/prelude_source.h"
#include "runtime/backend.h"

namespace hone::runtime::cuda {
namespace {

[[noreturn]] void RefuseSource(const std::string& detail) {
  throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED, "error: " + detail);
}

// Whether a parameter of this name is more likely meant for the toolkit's headers than not.
bool IsForHeaders(absl::string_view macro) {
  return macro == "NDEBUG" || absl::StartsWith(macro, "_") || absl::StartsWith(macro, "CUDA_") ||
         absl::StartsWith(macro, "CCCL_") || absl::StartsWith(macro, "CUB_");
}

// Turns the pragmas that stand for the compiler's headers back into includes. A parameter such as T
// or N would break those headers, so the parameters are undefined around each.
std::string WithOwnHeaders(const std::string& source) {
  std::string hide, restore, text;
  bool is_among_parameters = true;
  const LineMap lines(source);
  for (int64_t count = 0; const absl::string_view line : absl::StrSplit(source, '\n')) {
    // A pragma stands on the line after the #include that it replaces.
    const int64_t number = lines.NumberOf(++count) - 1;
    absl::string_view rest = line;
    is_among_parameters = is_among_parameters && absl::ConsumePrefix(&rest, "#define ");
    if (const absl::string_view macro = rest.substr(0, rest.find_first_of(" ("));
        is_among_parameters && !IsForHeaders(macro) && !absl::EndsWith(line, "\\") &&
        !absl::StrContains(source, absl::StrCat("undef ", macro, "\n"))) {
      absl::StrAppend(&hide, "#undef ", macro, "\n");
      absl::StrAppend(&restore, line, "\n");
    }
    if (!absl::ConsumePrefix(&rest, kOwnHeaderPragma)) {
      absl::StrAppend(&text, line, "\n");
    } else if (absl::ConsumePrefix(&rest, "<") && absl::ConsumeSuffix(&rest, ">") &&
               IsPlainHeaderName(rest)) {
      absl::StrAppend(&text, hide, "#line ", std::max<int64_t>(number, 1), "\n#include <", rest,
                      ">\n", restore);
    } else {
      RefuseSource(absl::StrCat(line, " does not name one of the compiler's headers"));
    }
  }
  return text;
}

// Reads the instances of Parameter in the lowered name of prelude.cu's template.
std::vector<v1::KernelParameter> ParametersIn(const std::string& lowered_name) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(lowered_name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (name == nullptr)
    RefuseSource("a kernel's parameters have types that Hone cannot read: " + lowered_name);
  const std::vector<absl::string_view> pieces = absl::StrSplit(name.get(), "__hone::__Parameter<");
  std::vector<v1::KernelParameter> parameters;
  for (const absl::string_view piece : std::span(pieces).subspan(1)) {
    const std::vector<absl::string_view> parts = absl::StrSplit(piece, absl::MaxSplits(", ", 2));
    int64_t size_bytes = 0;
    int64_t pointee_bytes = 0;
    if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &size_bytes) ||
        !absl::SimpleAtoi(parts[1], &pointee_bytes))
      RefuseSource(absl::StrCat("Hone cannot read the signature ", name.get()));
    size_t end = 0;
    for (int depth = 1; end < parts[2].size(); ++end) {
      depth += (parts[2][end] == '<' ? 1 : 0) - (parts[2][end] == '>' ? 1 : 0);
      if (depth == 0) break;
    }
    v1::KernelParameter& parameter = parameters.emplace_back();
    parameter.set_type(std::string(absl::StripAsciiWhitespace(parts[2].substr(0, end))));
    parameter.set_size_bytes(size_bytes);
    parameter.set_pointee_bytes(pointee_bytes);
  }
  return parameters;
}

}  // namespace

TranslationUnit Translate(const v1::Plan& plan) {
  std::set<std::string> kernels(plan.kernels().begin(), plan.kernels().end());
  std::set<std::string> symbols(plan.symbols().begin(), plan.symbols().end());
  for (const auto* launches : {&plan.prepare(), &plan.launches()}) {
    for (const v1::Launch& launch : *launches) {
      kernels.insert(launch.kernel());
      for (const v1::Argument& argument : launch.arguments()) {
        if (argument.has_symbol()) symbols.insert(argument.symbol().name());
      }
    }
  }
  TranslationUnit unit{absl::StrCat(kPreludeSource, "#line 1\n", WithOwnHeaders(plan.source())),
                       {kernels.begin(), kernels.end()},
                       {symbols.begin(), symbols.end()}};
  const auto add = [&](const std::string& name, const char* describer) {
    if (!IsCppName(name)) RefuseSource(absl::StrCat("\"", name, "\" is not a name"));
    unit.name_expressions.push_back("&" + name);
    unit.name_expressions.push_back(
        absl::StrCat("&__hone::__describe<decltype(__hone::", describer, "(&", name, "))>"));
  };
  for (const std::string& name : unit.kernels) add(name, "__ParametersOf");
  for (const std::string& name : unit.symbols) add(name, "__TypeOf");
  return unit;
}

std::vector<v1::EntryPoint> EntryPointsOf(const TranslationUnit& unit,
                                          const std::vector<std::string>& lowered_names) {
  std::vector<v1::EntryPoint> all(unit.kernels.size() + unit.symbols.size());
  for (size_t k = 0; k < all.size(); ++k) {
    const bool is_kernel = k < unit.kernels.size();
    all[k].set_name(is_kernel ? unit.kernels[k] : unit.symbols[k - unit.kernels.size()]);
    all[k].set_lowered_name(lowered_names.at(2 * k));
    const std::vector<v1::KernelParameter> parameters = ParametersIn(lowered_names.at(2 * k + 1));
    if (is_kernel) {
      all[k].mutable_parameters()->Assign(parameters.begin(), parameters.end());
    } else {
      all[k].set_size_bytes(parameters.at(0).size_bytes());
      *all[k].add_parameters() = parameters[0];
    }
  }
  return all;
}

std::vector<std::string> DeclaredKernels(const std::string& source) {
  const std::string code = BlankComments(source);
  const std::vector<absl::string_view> pieces = absl::StrSplit(code, "__global__");
  std::vector<std::string> names;
  for (absl::string_view rest : std::span(pieces).subspan(1)) {
    // The name is the first word before a bracket that is not an attribute's.
    for (size_t open = 0; (open = rest.find('(')) != absl::string_view::npos;
         rest.remove_prefix(open + 1)) {
      const absl::string_view before = absl::StripTrailingAsciiWhitespace(rest.substr(0, open));
      const auto length =
          std::find_if_not(before.rbegin(), before.rend(), expr::IsIdentifierCharacter) -
          before.rbegin();
      const absl::string_view word = before.substr(before.size() - length);
      if (word.empty() || absl::StartsWith(word, "__")) continue;
      names.emplace_back(word);
      break;
    }
  }
  return names;
}

}  // namespace hone::runtime::cuda
