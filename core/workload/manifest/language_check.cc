#include "core/workload/manifest/language_check.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"

namespace hone {
namespace {

class LanguageChecker {
 public:
  explicit LanguageChecker(v1::Language language) : language_(language) {}

  const absl::Status& first_fault() const { return fault_; }

  void Require(v1::Language needed, const std::string& where, absl::string_view what) {
    if (language_ == needed) return;
    fault_.Update(Invalid(where, ": only ", LanguageOf(needed).title, " has ", what,
                          needed == v1::LANGUAGE_CUDA
                              ? "; write language = \"cuda\" at the top of the manifest"
                              : ""));
  }

  void Check(const BufferSpec& spec) {
    Check(spec.type, spec.traits.record(), spec.where);
    if (spec.traits.has_image()) Require(v1::LANGUAGE_OPENCL, spec.where, "images");
  }

  void Check(const Strategy& strategy) {
    for (const auto* buffers : {&strategy.scratch, &strategy.prepared}) {
      for (const BufferSpec& spec : *buffers) Check(spec);
    }
    for (const auto* launches : {&strategy.prepare, &strategy.launches}) {
      for (const LaunchSpec& launch : *launches) Check(launch);
    }
  }

 private:
  void Check(v1::ElementType type, const v1::Record& record, const std::string& where) {
    if (type != v1::ELEMENT_TYPE_UNSPECIFIED && ElementOf(type).kind == 'V')
      Require(v1::LANGUAGE_CUDA, where, absl::StrCat("the type ", ElementOf(type).name));
    for (const v1::Field& field : record.fields()) {
      Check(field.type(), {}, where);
      if (!field.name().empty() || field.count() != 3) continue;
      Require(v1::LANGUAGE_OPENCL, where,
              "vectors of three lanes with the room of four; end the shape with 3, or declare a "
              "struct");
    }
  }

  void Check(const LaunchSpec& launch) {
    using Kind = ArgumentSpec::Kind;
    const std::string& where = launch.where;
    if (!launch.cluster.empty()) Require(v1::LANGUAGE_CUDA, where, "clusters");
    if (std::ranges::count(launch.arguments, Kind::kLocal, &ArgumentSpec::kind) > 1)
      Require(v1::LANGUAGE_OPENCL, where, "more than one local(bytes) in a launch; pass their sum");
    for (const ArgumentSpec& argument : launch.arguments) {
      Check(argument.type, argument.record, where);
      if (argument.kind == Kind::kSampler) Require(v1::LANGUAGE_OPENCL, where, "samplers");
      if (argument.kind == Kind::kSymbol) Require(v1::LANGUAGE_CUDA, where, "symbols");
      if (argument.kind == Kind::kTensorMap) Require(v1::LANGUAGE_CUDA, where, "tensor maps");
    }
  }

  const v1::Language language_;
  absl::Status fault_;
};

}  // namespace

absl::Status CheckLanguage(const Workload& workload) {
  LanguageChecker checker(workload.language);
  for (const auto* specs : {&workload.buffers, &workload.scalars}) {
    for (const BufferSpec& spec : *specs) checker.Check(spec);
  }
  if (workload.bands) checker.Require(v1::LANGUAGE_OPENCL, workload.bands->where, "bands");
  if (workload.reference) checker.Check(*workload.reference);
  for (const Strategy& strategy : workload.strategies) checker.Check(strategy);
  return checker.first_fault();
}

bool IsCppName(const std::string& text) {
  constexpr size_t kLongest = 1024;
  const size_t open = std::min(text.find('<'), text.size());
  const absl::string_view path =
      absl::StripAsciiWhitespace(absl::string_view(text).substr(0, open));
  for (const absl::string_view part : absl::StrSplit(absl::StripPrefix(path, "::"), "::")) {
    if (!expr::IsIdentifier(std::string(part))) return false;
  }
  const std::string arguments = text.substr(open);
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_<>:, ()+-*/%!=", c);
  };
  return text.size() <= kLongest && (arguments.empty() || arguments.back() == '>') &&
         std::ranges::none_of(text, absl::ascii_iscntrl) &&
         std::ranges::all_of(arguments, is_plain) && !absl::StrContains(text, "/*") &&
         !absl::StrContains(text, "//") && !absl::StrContains(text, "%:") &&
         std::ranges::count(text, '(') == std::ranges::count(text, ')');
}

}  // namespace hone
