#include "runtime/cuda/translation_unit.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <set>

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

constexpr const char* kIntegers = R"(#pragma once
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
namespace std {
using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t;
using ::size_t;
}
#ifndef INT32_MAX
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807ll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ull
#endif
)";

constexpr const char* kLimits = R"(#pragma once
#ifndef INT_MAX
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#endif
)";

constexpr const char* kFloats = R"(#pragma once
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e38f
#define FLT_MIN 1.17549435e-38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MAX 1.7976931348623157e308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
)";

constexpr const char* kMath = R"(#pragma once
#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif
)";

constexpr const char* kDriverTypes = R"(#pragma once
#include <stdint.h>
typedef struct alignas(128) CUtensorMap_st { unsigned long long opaque[16]; } CUtensorMap;
)";

// NVRTC has the functions of the empty ones built in.
constexpr std::array<HeaderText, 20> kStandardHeaders = {{
    {"stdint.h", kIntegers},
    {"cstdint", "#include <stdint.h>\n"},
    {"inttypes.h", "#include <stdint.h>\n"},
    {"limits.h", kLimits},
    {"climits", "#include <limits.h>\n"},
    {"float.h", kFloats},
    {"cfloat", "#include <float.h>\n"},
    {"math.h", kMath},
    {"cmath", "#include <math.h>\n"},
    {"cuda.h", kDriverTypes},
    {"assert.h", ""},
    {"cassert", ""},
    {"stddef.h", ""},
    {"cstddef", "#include <stdint.h>\n"},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
}};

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
  for (const absl::string_view line : absl::StrSplit(source, '\n')) {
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
      absl::StrAppend(&text, hide, "#include <", rest, ">\n", restore);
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

std::span<const HeaderText> StandardHeaders() { return kStandardHeaders; }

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
      all[k].set_size_bytes(parameters.at(0).pointee_bytes());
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
