// Translates the launch and the build options, in which the two dialects differ.

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/exchange/t1_draft.h"
#include "core/exchange/toml.h"
#include "core/expr/lexer.h"

namespace hone::t1 {
namespace {

using ExtentTexts = std::vector<std::string>;
constexpr std::array<const char*, 3> kAxes = {"X", "Y", "Z"};

bool IsDigits(const std::string& text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

std::string Product(ExtentTexts factors) {
  std::erase(factors, "1");
  if (factors.size() <= 1) return factors.empty() ? "1" : factors[0];
  for (std::string& factor : factors) {
    const bool is_call = factor.starts_with("ceil_div(") && std::ranges::count(factor, '(') == 1 &&
                         factor.ends_with(')');
    if (!IsDigits(factor) && !expr::IsName(factor) && !is_call)
      factor = absl::StrCat("(", factor, ")");
  }
  return absl::StrJoin(factors, " * ");
}

void WriteExtents(const Json& global_at, ExtentTexts global, const Json& local_at,
                  ExtentTexts local, ManifestDraft& draft) {
  while (global.size() > 1 && global.back() == "1" && local.back() == "1") {
    global.pop_back();
    local.pop_back();
  }
  const auto append = [](std::string* out, const std::string& text) { *out += TomlString(text); };
  draft.launch = {{global_at.line, "global = [" + absl::StrJoin(global, ", ", append) + "]"},
                  {local_at.line, "local = [" + absl::StrJoin(local, ", ", append) + "]"}};
}

// Returns the expressions in a GlobalSize or LocalSize, with 1 in place of KTT's defaultSize.
ExtentTexts KttExtents(const Json& size, ManifestDraft& draft) {
  draft.NoteUnknownKeys(size, {kAxes.begin(), kAxes.end()});
  size.Require("X");
  std::vector<std::string> names = draft.names;
  names.emplace_back("defaultSize");
  ExtentTexts extents;
  for (const char* axis : kAxes) {
    const Json* given = size.Find(axis);
    std::string& text = extents.emplace_back("1");
    if (given == nullptr) continue;
    Json named = *given;
    named.key = absl::StrCat(size.key, ".", axis);
    const expr::Expression expression = ParseExpression(named, names);
    text = expression.text();
    if (std::ranges::count(expression.Slots(), std::ssize(draft.names)) == 0) continue;
    const auto append = [](std::string* out, const expr::Token& token) {
      *out += token.text == "defaultSize" ? "1" : token.text;
    };
    text = absl::StrJoin(expr::Tokenize(text), " ", append);
    absl::StripAsciiWhitespace(&text);
  }
  return extents;
}

void ReadKttLaunch(const Json& kernel, ManifestDraft& draft) {
  const Json& global_size = kernel.Require("GlobalSize");
  const Json& local_size = kernel.Require("LocalSize");
  ExtentTexts global = KttExtents(global_size, draft);
  const ExtentTexts local = KttExtents(local_size, draft);
  const Json* type = kernel.Find("GlobalSizeType");
  if (type != nullptr ? type->OneOf({"OpenCL", "CUDA", "Vulkan"}) != "OpenCL" : draft.is_cuda) {
    for (size_t d = 0; d < global.size(); ++d) global[d] = Product({global[d], local[d]});
  }
  WriteExtents(global_size, global, local_size, local, draft);
  for (const Json& option : ItemsOf(kernel, "CompilerOptions")) {
    if (absl::StrContains(option.String(), '$')) option.Refuse("an option holds a \"$\"");
    if (!option.String().empty()) draft.options.push_back(option.String());
  }
  for (const char* key : {"ProblemSize", "GridDivX", "GridDivY", "GridDivZ"}) {
    if (const Json* given = kernel.Find(key))
      draft.Note(*given, key, " plays no part in KTT's launch");
  }
}

// Whether `text` is a number or an integer parameter, and so means the same in C and in Python.
bool IsPlainInteger(const std::string& text, const ManifestDraft& draft) {
  const auto name = std::ranges::find(draft.names, text);
  if (name == draft.names.end()) return IsDigits(text);
  return std::ranges::all_of(draft.lists[name - draft.names.begin()].as_list(),
                             &expr::Value::is_int);
}

std::string Truncated(const Json& json, const ManifestDraft& draft) {
  const std::string text(absl::StripAsciiWhitespace(ParseExpression(json, draft.names).text()));
  return IsPlainInteger(text, draft) ? text : absl::StrCat("int(", text, ")");
}

// Defines the macros that Kernel Tuner adds to the parameters, unless the source cannot use them.
class KernelTunerMacros {
 public:
  KernelTunerMacros(const std::string& source, ManifestDraft& draft)
      : source_(source), draft_(draft) {}

  bool IsNeeded(const std::string& name) const {
    return std::ranges::count(draft_.names, name) == 0 &&
           (absl::StrContains(source_, name) || absl::StrContains(source_, "include"));
  }
  void Define(const std::string& name, const std::string& value) {
    if (IsNeeded(name)) draft_.options.push_back(absl::StrCat("-D", name, "=", value));
  }

 private:
  const std::string& source_;
  ManifestDraft& draft_;
};

// Returns the number of work-groups along one axis, and defines it as grid_size_x, _y or _z.
std::string KernelTunerGroups(const Json& at, const std::string& axis, const std::string& problem,
                              const ExtentTexts& divisors, KernelTunerMacros& macros,
                              ManifestDraft& draft) {
  const std::string macro = "grid_size_" + axis;
  if (problem == "1" || divisors.empty()) {
    if (IsPlainInteger(problem, draft)) macros.Define(macro, problem);
    if (problem == "1" || IsPlainInteger(problem, draft)) return problem;
  }
  const auto is_plain = [&](const std::string& text) { return IsPlainInteger(text, draft); };
  if (is_plain(problem) && std::ranges::all_of(divisors, is_plain)) {
    macros.Define(macro,
                  absl::StrCat("((", problem, "-1)/(", absl::StrJoin(divisors, "*"), ")+1)"));
  } else if (macros.IsNeeded(macro)) {
    draft.Note(at, "the macro ", macro, " is not defined, since its ProblemSize or GridDiv is ",
               "more than a number or an integer parameter");
  }
  return absl::StrCat("ceil_div(", problem, ", ", Product(divisors), ")");
}

// Kernel Tuner takes the work-group from parameters with fixed names, whatever LocalSize says.
void NoteOtherLocalSize(const Json& kernel, const ExtentTexts& local, ManifestDraft& draft) {
  const Json* size = kernel.Find("LocalSize");
  for (size_t d = 0; size != nullptr && d < kAxes.size(); ++d) {
    const Json* given = size->Find(kAxes[d]);
    if (given == nullptr || given->Text() == local[d]) continue;
    const absl::Status parsed = expr::Expression::Parse(given->Text(), draft.names).status();
    draft.Note(*given, "LocalSize.", kAxes[d], " is \"", given->Text(), "\"",
               parsed.ok() ? "" : ", which is no expression of the parameters",
               "; as in Kernel Tuner it is ignored, and the work-group is ",
               absl::StrJoin(local, " x "));
  }
}

void ReadKernelTunerLaunch(const Json& kernel, const std::string& source, ManifestDraft& draft) {
  const Json& problem_size = kernel.Require("ProblemSize");
  const std::vector<Json> problem = problem_size.kind == Json::Kind::kArray
                                        ? problem_size.Items(kAxes.size())
                                        : std::vector<Json>{problem_size};
  if (problem.empty()) problem_size.Refuse("ProblemSize is empty");
  KernelTunerMacros macros(source, draft);
  macros.Define("kernel_tuner", "1");
  ExtentTexts global;
  ExtentTexts local;
  for (size_t d = 0; d < kAxes.size(); ++d) {
    const std::string axis = absl::AsciiStrToLower(kAxes[d]);
    const std::string block = "block_size_" + axis;
    const bool is_tuned = std::ranges::count(draft.names, block) > 0;
    local.push_back(is_tuned ? block : d == 0 ? "256" : "1");
    macros.Define(block, local[d]);
    ExtentTexts divisors;
    for (const Json& divisor : ItemsOf(kernel, absl::StrCat("GridDiv", kAxes[d]).c_str())) {
      divisors.push_back(Truncated(divisor, draft));
    }
    if (divisors.empty() && is_tuned) divisors = {block};
    const std::string extent = d < problem.size() ? Truncated(problem[d], draft) : "1";
    global.push_back(Product(
        {KernelTunerGroups(problem_size, axis, extent, divisors, macros, draft), local[d]}));
  }
  WriteExtents(problem_size, global, problem_size, local, draft);
  if (!std::ranges::all_of(local, IsDigits)) {
    draft.constraints.push_back(
        {problem_size.line, Product(local) + " <= device.max_work_group_size"});
  }
  NoteOtherLocalSize(kernel, local, draft);
  for (const Json& option : ItemsOf(kernel, "CompilerOptions")) {
    if (!option.String().empty())
      draft.Note(option, "CompilerOptions are ignored, as in Kernel Tuner");
  }
}

}  // namespace

void ReadLaunch(const Json& kernel, const std::string& source, ManifestDraft& draft) {
  if (draft.kernel_tuner) {
    ReadKernelTunerLaunch(kernel, source, draft);
  } else {
    ReadKttLaunch(kernel, draft);
  }
  const Json* shared = kernel.Find("SharedMemory");
  if (shared == nullptr || shared->Count() == 0) return;
  if (draft.kernel_tuner) return draft.Note(*shared, "SharedMemory is ignored, as in Kernel Tuner");
  draft.arguments.push_back({shared->line, absl::StrCat("local(", shared->Count(), ")")});
}

}  // namespace hone::t1
