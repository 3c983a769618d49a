#include "core/header/workload_section.h"

#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/header/c_names.h"
#include "core/header/fill_function.h"

namespace hone::header {
namespace {

using StrategyAndParams = std::pair<std::string, Params>;
using EntriesBySizes = std::map<Sizes, std::vector<const ExportedStudy*>>;

constexpr int64_t kReferenceNumber = -1;

absl::StatusOr<Sizes> CompleteSizes(const ExportedStudy& entry) {
  Sizes sizes = entry.workload->default_sizes;
  for (const auto& [name, value] : entry.sizes) {
    if (!sizes.contains(name) || value < 0) return Invalid("it has no size ", name, "=", value);
    sizes[name] = value;
  }
  return sizes;
}

const ExportedStudy* FirstWinner(const std::vector<const ExportedStudy*>& entries) {
  for (const ExportedStudy* entry : entries) {
    if (!entry->strategy.empty()) return entry;
  }
  return nullptr;
}

// Returns one device's row of the table, as a hone_impl_device.
absl::StatusOr<std::string> DeviceRow(const EntriesBySizes& studies, Definitions& definitions) {
  std::map<StrategyAndParams, int64_t> numbers;
  for (const auto& [sizes, entries] : studies) {
    if (const ExportedStudy* winner = FirstWinner(entries))
      numbers.try_emplace({winner->strategy, winner->params}, std::ssize(numbers));
  }
  std::string result_rows;
  std::string size_rows;
  int count = 0;
  const auto add = [&](const Sizes& sizes, int64_t number, const std::string& fill,
                       const std::string& driver, bool is_neighbor) {
    absl::StrAppend(&result_rows, "  {", number, ", ", fill, ", ", driver, ", ",
                    is_neighbor ? 1 : 0, "},\n");
    size_rows += " ";
    for (const auto& [name, value] : sizes) absl::StrAppend(&size_rows, " ", value, ",");
    size_rows += sizes.empty() ? " 0,\n" : "\n";  // C has no empty arrays.
    ++count;
  };
  for (const auto& [sizes, entries] : studies) {
    if (const ExportedStudy* winner = FirstWinner(entries)) {
      const ExportedStudy complete{winner->workload, sizes, winner->device, winner->strategy,
                                   winner->params};
      HONE_ASSIGN_OR_RETURN(const std::string fill, DefineWinner(complete, definitions));
      add(sizes, numbers.at({winner->strategy, winner->params}), fill,
          definitions.String(winner->device.driver_version()), !winner->fails_elsewhere);
      continue;
    }
    // A candidate's failure matters only where a neighbour could be served, and only if it won
    // elsewhere.
    std::set<int64_t> failed;
    for (const ExportedStudy* entry : entries) {
      if (entry->reference_failed) failed.insert(kReferenceNumber);
      for (const StrategyAndParams& candidate : entry->failed) {
        if (numbers.contains(candidate)) failed.insert(numbers.at(candidate));
      }
    }
    for (const int64_t number : failed) add(sizes, number, "NULL", "NULL", false);
  }
  const ExportedStudy& any = *studies.begin()->second.front();
  const std::vector<std::string> fields = {
      definitions.String(any.device.name()),
      DefineReference(*any.workload, &any.device, definitions), absl::StrCat(count),
      count == 0 ? "NULL" : definitions.Table("$_impl_result", result_rows),
      count == 0 ? "NULL" : definitions.Table("int64_t", size_rows)};
  return absl::StrCat("  {", absl::StrJoin(fields, ", "), "},\n");
}

absl::StatusOr<std::string> DeviceTable(const std::vector<const ExportedStudy*>& entries,
                                        Definitions& definitions) {
  std::map<std::string, EntriesBySizes> devices;
  for (const ExportedStudy* entry : entries) {
    HONE_ASSIGN_OR_RETURN(const Sizes sizes, CompleteSizes(*entry));
    devices[entry->device.name()][sizes].push_back(entry);
  }
  std::string rows;
  for (const auto& [name, studies] : devices) {
    HONE_ASSIGN_OR_RETURN(const std::string row, DeviceRow(studies, definitions));
    rows += row;
  }
  const std::string reference = DefineReference(*entries[0]->workload, nullptr, definitions);
  return definitions.Table("$_impl_device",
                           absl::StrCat(rows, "  {NULL, ", reference, ", 0, NULL, NULL},\n"));
}

}  // namespace

absl::StatusOr<std::string> WriteSection(const std::vector<const ExportedStudy*>& entries,
                                         const std::string& identifier, Definitions& definitions) {
  const Workload& workload = *entries[0]->workload;
  HONE_ASSIGN_OR_RETURN(const std::string table,
                        At(workload.name, DeviceTable(entries, definitions)));
  std::string text = absl::StrCat("\n// ", Quote(workload.name), ", with the buffers ",
                                  absl::StrJoin(NamesOf(workload.buffers), ", "), ".\n");

  const std::vector<std::string> members = SizeIdentifiers(SizeNames(workload.default_sizes));
  std::string parameter;
  std::string values = "0";
  if (!members.empty()) {
    absl::StrAppend(&text, "typedef struct {\n  int64_t ", absl::StrJoin(members, ";\n  int64_t "),
                    ";\n} $_", identifier, "_sizes;\n\n");
    parameter = absl::StrCat("$_", identifier, "_sizes sizes, ");
    values = "sizes." + absl::StrJoin(members, ", sizes.");
  }
  absl::StrAppendFormat(&text,
                        "@_IMPL_FUNCTION $_status $_%s_plan(\n"
                        "    const char* device_name, %sunsigned flags, $_plan* plan) {\n"
                        "  const int64_t s[] = {%s};\n"
                        "  return $_impl_choose(%s, device_name, s, %d, flags, plan);\n"
                        "}\n",
                        identifier, parameter, values, table, members.size());
  return text;
}

}  // namespace hone::header
