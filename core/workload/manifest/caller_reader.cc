#include "core/workload/manifest/caller_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/spelling.h"

namespace hone {

void ReadCaller(const TomlEntry& table, Workload& workload) {
  table.ExpectKeys({"functions", "fresh", "answers", "verdicts", "scratch"});
  workload.caller = {table.Require("functions").String(),
                     table.ParseIfPresent("fresh", FixedNames(workload.default_sizes))};
  CheckName(table, workload.caller->functions);
  constexpr std::array kLists = {std::pair("answers", CallersCheck::kAnswer),
                                 std::pair("verdicts", CallersCheck::kVerdict),
                                 std::pair("scratch", CallersCheck::kScratch)};
  for (const auto& [key, check] : kLists) {
    const std::optional<TomlEntry> names = table.Find(key);
    for (const TomlEntry& item : names ? names->Items() : std::vector<TomlEntry>()) {
      const std::string name = item.String();
      const auto buffer = std::ranges::find(workload.buffers, name, &BufferSpec::name);
      if (buffer == workload.buffers.end()) {
        item.Refuse("unknown buffer \"", name, "\"", Suggestion(name, NamesOf(workload.buffers)));
      }
      if (!buffer->lacks_expected()) item.Refuse(name, " is not an output, or is listed twice");
      buffer->callers_check = check;
    }
  }
  const auto is_checked = [](const BufferSpec& spec) {
    return spec.is_output() && spec.callers_check != CallersCheck::kScratch;
  };
  if (std::ranges::none_of(workload.buffers, is_checked)) {
    table.Refuse("every output is scratch, so nothing can be checked");
  }
  const auto has_own_data = [](const BufferSpec& spec) {
    return spec.file || spec.expected || !spec.fills.empty() || spec.traits.partial();
  };
  if (!workload.datasets.empty() || std::ranges::any_of(workload.buffers, has_own_data)) {
    table.Refuse(
        "the caller gives all the data, so there can be no fill, file, expected, partial or "
        "dataset");
  }
}

}  // namespace hone
