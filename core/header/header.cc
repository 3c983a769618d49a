#include "core/header/header.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"
#include "core/header/c_names.h"
#include "core/header/definitions.h"
#include "core/header/fill_function.h"
#include "core/header/portfolio_tables.h"
#include "hone/header/fixed_text.h"

namespace hone {
namespace {

using header::Definitions;
using header::Quote;
using header::SizeIdentifiers;

// The lengths of a plan's arrays. Each is at least 1, since C has no empty arrays.
struct Capacities {
  size_t buffers = 1;
  size_t scratch = 1;
  size_t launches = 1;
  size_t arguments = 1;
  size_t scalars = 1;
  size_t prepared = 1;
  size_t sizes = 1;
  int64_t value_bytes = sizeof(int64_t);

  void Hold(const Strategy& strategy) {
    scratch = std::max(scratch, strategy.scratch.size());
    prepared = std::max(prepared, strategy.prepared.size());
    launches = std::max(launches, strategy.prepare.size() + strategy.launches.size());
    for (const auto* list : {&strategy.prepare, &strategy.launches}) {
      for (const LaunchSpec& launch : *list) {
        arguments = std::max(arguments, launch.arguments.size());
        for (const ArgumentSpec& each : launch.arguments)
          value_bytes = std::max(value_bytes, each.record.size_bytes());
      }
    }
  }

  void Hold(const Workload& workload) {
    buffers = std::max(buffers, workload.buffers.size());
    scalars = std::max(scalars, workload.scalars.size());
    sizes = std::max(sizes, workload.default_sizes.size());
    for (const BufferSpec& each : workload.scalars)
      value_bytes = std::max(value_bytes, each.traits.record().size_bytes());
    if (workload.reference) Hold(*workload.reference);
    for (const Strategy& strategy : workload.strategies) Hold(strategy);
  }

  std::string Text() const {
    return absl::StrFormat(
        "enum {\n  @_MAX_BUFFERS = %d,\n  @_MAX_SCRATCH = %d,\n  @_MAX_LAUNCHES = %d,\n"
        "  @_MAX_ARGUMENTS = %d,\n  @_MAX_SCALARS = %d,\n  @_MAX_PREPARED = %d,\n  @_MAX_SIZES = "
        "%d,\n"
        "  @_MAX_VALUE_BYTES = %d\n};\n",
        buffers, scratch, launches, arguments, scalars, prepared, sizes, value_bytes);
  }
};

// Returns the example in the header's opening comment, which calls the first workload's function.
std::string Usage(const Workload& workload, const std::string& identifier) {
  std::vector<std::string> sizes = SizeIdentifiers(SizeNames(workload.default_sizes));
  size_t k = 0;
  for (const auto& [name, value] : workload.default_sizes) {
    sizes[k] = absl::StrCat(".", sizes[k], " = ", value);
    ++k;
  }
  const std::vector<std::string> buffers = NamesOf(workload.buffers);
  return absl::StrFormat(
      "//\n"
      "//   char name[256];\n"
      "//   clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);\n"
      "%s"
      "//   $_plan plan;\n"
      "//   $_status status = $_%s_plan(name, %s@_CHECKED_ONLY, &plan);\n"
      "//   if (status != @_OK) fail($_status_text(status));\n"
      "//   $_runner runner;  // Needs <CL/cl.h> before this header.\n"
      "//   cl_mem buffers[] = {%s};\n"
      "//   cl_int error = $_runner_init(&runner, &plan, context, device);\n"
      "//   if (error == CL_SUCCESS) error = $_runner_enqueue(&runner, queue, %d, buffers, NULL);\n"
      "//   $_runner_release(&runner);\n"
      "//\n"
      "// At a device and sizes where a plan has been checked, that is the plan, and elsewhere "
      "the\n"
      "// reference. With @_TRUST_RANGES, a member of the portfolio that has been checked in "
      "range\n"
      "// comes before the reference. With @_ALLOW_UNCHECKED, any valid member or winner does.\n",
      sizes.empty() ? ""
                    : absl::StrCat("//   $_", identifier, "_sizes sizes = {",
                                   absl::StrJoin(sizes, ", "), "};\n"),
      identifier, sizes.empty() ? "" : "sizes, ", absl::StrJoin(buffers, ", "), buffers.size());
}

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
      ExportedStudy complete = *winner;
      complete.sizes = sizes;
      HONE_ASSIGN_OR_RETURN(const std::string fill, header::DefineWinner(complete, definitions));
      add(sizes, numbers.at({winner->strategy, winner->params}), fill,
          definitions.String(winner->device.driver_version()), winner->is_neighbor);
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
  std::string portfolio = "NULL";
  for (const auto& [sizes, entries] : studies) {
    for (const ExportedStudy* entry : entries) {
      if (entry->portfolio == nullptr || portfolio != "NULL") continue;
      HONE_ASSIGN_OR_RETURN(portfolio, header::DefinePortfolio(*entry, definitions));
    }
  }
  const std::vector<std::string> fields = {
      definitions.String(any.device.name()),
      header::DefineReference(*any.workload, &any.device, definitions),
      absl::StrCat(count),
      count == 0 ? "NULL" : definitions.Table("$_impl_result", result_rows),
      count == 0 ? "NULL" : definitions.Table("int64_t", size_rows),
      portfolio};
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
  const std::string reference =
      header::DefineReference(*entries[0]->workload, nullptr, definitions);
  return definitions.Table("$_impl_device",
                           absl::StrCat(rows, "  {NULL, ", reference, ", 0, NULL, NULL, NULL},\n"));
}

// Writes the public struct and function of one workload, with `identifier` in their names, and adds
// what they use to `definitions`. `entries` is not empty, and all of them are of that workload.
absl::StatusOr<std::string> WriteSection(const std::vector<const ExportedStudy*>& entries,
                                         const std::string& identifier, Definitions& definitions) {
  const Workload& workload = *entries[0]->workload;
  HONE_ASSIGN_OR_RETURN(const std::string table,
                        At(workload.name, DeviceTable(entries, definitions)));
  std::string text = absl::StrCat("\n// ", Quote(workload.name), ", with the buffers ",
                                  absl::StrJoin(NamesOf(workload.buffers), ", "),
                                  workload.scalars.empty() ? "" : " and the scalars ",
                                  absl::StrJoin(NamesOf(workload.scalars), ", "), ".\n");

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

}  // namespace

absl::StatusOr<std::string> WriteHeader(const std::vector<ExportedStudy>& winners,
                                        const std::string& prefix) {
  if (!expr::IsIdentifier(prefix)) {
    return Invalid("the prefix ", Quote(prefix),
                   " is not a C identifier: use letters, digits and \"_\", with no digit first");
  }
  // Two manifests of one name are two workloads. The earlier keeps the plain name.
  std::map<std::pair<std::string, size_t>, std::vector<const ExportedStudy*>> workloads;
  std::map<std::string, size_t> order_of_id;
  for (const ExportedStudy& entry : winners) {
    const size_t order =
        order_of_id.try_emplace(entry.workload->id, order_of_id.size()).first->second;
    workloads[{entry.workload->name, order}].push_back(&entry);
  }
  std::vector<std::string> names;
  for (const auto& [key, entries] : workloads) names.push_back(key.first);
  const std::vector<std::string> identifiers = header::WorkloadIdentifiers(names);

  Definitions definitions;
  Capacities capacities;
  std::string opening = "// Tuned OpenCL plans, written by `hone export --header`. Do not edit.\n";
  std::string sections;
  size_t k = 0;
  for (const auto& [key, entries] : workloads) {
    if (k == 0) opening += Usage(*entries[0]->workload, identifiers[k]);
    capacities.Hold(*entries[0]->workload);
    HONE_ASSIGN_OR_RETURN(const std::string section,
                          WriteSection(entries, identifiers[k++], definitions));
    sections += section;
  }

  const std::string capitals = absl::AsciiStrToUpper(prefix);
  const auto generated = [&](const std::string& text) {
    return absl::StrReplaceAll(text, {{"$", prefix}, {"@", capitals}});
  };
  const auto fixed = [&](const char* text) {
    return absl::StrReplaceAll(text, {{"hone_", prefix + "_"}, {"HONE_", capitals + "_"}});
  };
  return absl::StrCat(
      generated(absl::StrCat(opening,
                             "// Each workload's function is near the end.\n\n#ifndef "
                             "@_IMPL_PLANS_H_\n#define @_IMPL_PLANS_H_\n\n",
                             capacities.Text())),
      fixed(kFixedText),
      generated(absl::StrCat(definitions.text(), sections, "\n#endif  // @_IMPL_PLANS_H_\n\n")),
      fixed(kRunnerText));
}

}  // namespace hone
