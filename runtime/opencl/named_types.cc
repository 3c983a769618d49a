#include "runtime/opencl/named_types.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "core/expr/lexer.h"
#include "core/workload/data/element.h"
#include "core/workload/data/record.h"
#include "core/workload/source/source.h"

namespace hone::runtime::opencl {
namespace {

constexpr size_t kLongestSignatureBytes = 16 << 10;
constexpr size_t kMostForeseenNames = 16;

// $0 is the type, and $1 the start of the kernels' names. The classes are those of GCC and Clang: 1
// to 4 for the integers, and 8 for a float. The size comes as hexadecimal digits, since a compiler
// may refuse a large work-group. NVIDIA's fails on a kernel without parameters.
constexpr const char* kQuestion = R"cl(
__kernel __attribute__((reqd_work_group_size(
    __builtin_classify_type(*($0*)0) == 8 ? 2 :
    __builtin_classify_type(*($0*)0) >= 1 && __builtin_classify_type(*($0*)0) <= 4 ? 1 : 3,
    sizeof($0) % 16 + 1, sizeof($0) / 16 % 16 + 1))) void $1_low(int unused) {}
__kernel __attribute__((reqd_work_group_size(
    sizeof($0) / 256 % 16 + 1, sizeof($0) / 4096 % 16 + 1, 1))) void $1_high(int unused) {}
)cl";

std::string QuestionName(size_t position) { return absl::StrCat("hone_type_", position); }

// The type in a declaration such as "const real gain". Empty for a built-in scalar, an image or a
// sampler, and without `with_pointers` for a pointer.
std::string NamedTypeIn(absl::string_view declaration, bool with_pointers) {
  constexpr std::array kNoNames = {"const",    "volatile", "private",  "__private",  "signed",
                                   "unsigned", "global",   "__global", "constant",   "__constant",
                                   "local",    "__local",  "restrict", "__restrict", "void"};
  if (absl::StrContains(declaration, "sampler_t") || absl::StrContains(declaration, "d_t "))
    return "";
  std::vector<std::string> words = absl::StrSplit(
      declaration, absl::ByAnyChar(with_pointers ? " \t\n*" : " \t\n"), absl::SkipEmpty());
  if (words.size() < 2) return "";
  const auto is_identifier = [](const std::string& word) { return expr::IsIdentifier(word); };
  if (!std::ranges::all_of(words, is_identifier)) return "";
  words.pop_back();
  std::erase_if(words, [&](const std::string& word) {
    return std::ranges::count(kNoNames, word) > 0 || FindElement(word).ok();
  });
  return absl::StrJoin(words, " ");
}

// From the source's text, so macros can hide some.
std::vector<std::string> ForeseeNames(const v1::Plan& plan) {
  const std::string text = BlankComments(plan.source());
  const absl::string_view code = text;
  std::set<std::string> kernels;
  for (const v1::Launch& launch : plan.launches()) kernels.insert(launch.kernel());
  for (const v1::Launch& launch : plan.prepare()) kernels.insert(launch.kernel());
  const bool has_structs = std::ranges::any_of(plan.buffers(), HoldsStructs) ||
                           std::ranges::any_of(plan.scratch(), HoldsStructs) ||
                           std::ranges::any_of(plan.prepared(), HoldsStructs);
  std::set<std::string> names;
  for (const std::string& kernel : kernels) {
    for (size_t at = text.find(kernel); at != std::string::npos; at = text.find(kernel, at + 1)) {
      if (at > 0 && (absl::ascii_isalnum(code[at - 1]) || code[at - 1] == '_')) continue;
      const absl::string_view rest = absl::StripLeadingAsciiWhitespace(
          code.substr(at + kernel.size(), kLongestSignatureBytes));
      if (rest.empty() || rest[0] != '(') continue;
      for (const absl::string_view each : absl::StrSplit(rest.substr(1, rest.find(')') - 1), ',')) {
        if (names.size() < kMostForeseenNames) names.insert(NamedTypeIn(each, has_structs));
      }
    }
  }
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace

cl::Program NamedTypes::Build(const v1::Plan& plan) {
  const std::vector<std::string> names = ForeseeNames(plan);
  try {
    return BuildAsking(names);
  } catch (const cl::BuildError& error) {
    // NVIDIA's assembler cannot read the argument information of a kernel without parameters.
    for (const auto& [device, log] : error.getBuildLog()) {
      if (!absl::StrContains(log, "Parsing error near '}'")) continue;
      cl::Program program(context_.context, source_);
      program.build({context_.device}, options_.c_str());
      return program;
    }
    if (names.empty()) throw;
    return BuildAsking({});
  }
}

std::optional<ValueType> NamedTypes::Find(const std::string& name) {
  try {
    if (!known_.contains(name)) BuildAsking({name});
    return known_[name];
  } catch (const cl::BuildError&) {
    return known_[name] = std::nullopt;
  }
}

cl::Program NamedTypes::BuildAsking(const std::vector<std::string>& names) {
  std::string source = source_;
  for (size_t k = 0; k < names.size(); ++k) {
    absl::SubstituteAndAppend(&source, kQuestion, names[k], QuestionName(k));
  }
  cl::Program program(context_.context, source);
  program.build({context_.device}, (options_ + " -cl-kernel-arg-info").c_str());
  for (size_t k = 0; k < names.size(); ++k) {
    const auto ask = [&](const char* part) {
      return cl::Kernel(program, (QuestionName(k) + part).c_str())
          .getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(context_.device);
    };
    const auto low = ask("_low");
    const auto high = ask("_high");
    std::optional<ValueType>& type = known_[names[k]];
    if (low[0] == 0) continue;
    int size_bytes = 0;
    for (const size_t digit : {high[1], high[0], low[2], low[1]})
      size_bytes = 16 * size_bytes + static_cast<int>(digit) - 1;
    type = {static_cast<ValueType::Kind>(low[0]), size_bytes};
  }
  return program;
}

}  // namespace hone::runtime::opencl
