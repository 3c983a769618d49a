#include "client/capture/build_options.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/layer/options.h"
#include "core/base/workload_limits.h"
#include "core/expr/lexer.h"
#include "core/workload/source/build_options.h"

namespace hone::capture {
namespace {

// Three of a strategy's parameters may be needed for the work-group's extents.
constexpr size_t kMaxMacroParameters = kMaxParameters - 3;

using layer::CompilerOption;

BuildOptions::Macro MacroOf(const CompilerOption& option) {
  const size_t equals = option.value.find('=');
  return {option.value.substr(0, equals),
          equals == std::string::npos ? "1" : option.value.substr(equals + 1)};
}

// Whether a macro can move out of the options. Drivers differ over quotes and backslashes.
bool IsPlainMacro(const BuildOptions::Macro& macro, const std::vector<CompilerOption>& options) {
  const auto names_it = [&](const CompilerOption& option) {
    return (option.flag == "-D" || option.flag == "-U") && MacroOf(option).name == macro.name;
  };
  return expr::IsIdentifier(macro.name) && macro.text.find_first_of("\"'\\") == std::string::npos &&
         std::ranges::count_if(options, names_it) == 1;
}

void AddWord(std::string& text, const CompilerOption& option) {
  absl::StrAppend(&text, text.empty() ? "" : " ", option.flag, option.value);
}

BuildOptions SortOptions(const std::vector<CompilerOption>& split, bool defines_in_source) {
  BuildOptions parsed;
  for (const CompilerOption& option : split) {
    if (option.names_file()) continue;
    bool is_parameter = false;
    if (option.flag == "-D") {
      const BuildOptions::Macro& macro = parsed.macros.emplace_back(MacroOf(option));
      const bool plain = IsPlainMacro(macro, split);
      if (plain && defines_in_source) {
        absl::StrAppend(&parsed.definitions, "#define ", macro.name, " ", macro.text, "\n");
        continue;
      }
      is_parameter = plain && !macro.text.empty() && !expr::IsKeyword(macro.name) &&
                     parsed.parameters.size() < kMaxMacroParameters;
      if (is_parameter) parsed.parameters.push_back(macro);
    }
    AddWord(parsed.all, option);
    if (!is_parameter) AddWord(parsed.without_parameters, option);
  }
  return parsed;
}

}  // namespace

BuildOptions BuildOptions::Parse(const std::string& options) {
  const std::vector<CompilerOption> split = layer::SplitOptions(options);
  BuildOptions parsed = SortOptions(split, /*defines_in_source=*/false);
  if (!CheckBuildOptions(parsed.all).ok()) parsed = SortOptions(split, /*defines_in_source=*/true);
  return parsed;
}

}  // namespace hone::capture
