#include "core/workload/language.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "core/base/spelling.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr std::array<Language, 2> kLanguages = {{
    {.id = v1::LANGUAGE_OPENCL,
     .name = "opencl",
     .title = "OpenCL",
     .extension = ".cl",
     .is_simulated = true,
     .has_standalone_runners = true},
    {.id = v1::LANGUAGE_CUDA,
     .name = "cuda",
     .title = "CUDA",
     .extension = ".cu",
     .is_cpp = true,
     .has_binaries = true},
}};

}  // namespace

const Language& LanguageOf(v1::Language id) {
  const auto* found = std::ranges::find(kLanguages, id, &Language::id);
  return found == kLanguages.end() ? kLanguages[0] : *found;
}

absl::StatusOr<v1::Language> FindLanguage(const std::string& name) {
  std::vector<std::string> names;
  for (const Language& language : kLanguages) {
    if (absl::EqualsIgnoreCase(name, language.name)) return language.id;
    names.emplace_back(language.name);
  }
  return Invalid("unknown language \"", name, "\"", Suggestion(name, names));
}

}  // namespace hone
