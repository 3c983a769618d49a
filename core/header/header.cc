#include "core/header/header.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"
#include "core/header/c_names.h"
#include "core/header/definitions.h"
#include "core/header/workload_section.h"
#include "hone/header/fixed_text.h"

namespace hone {
namespace {

// The lengths of a plan's arrays. Each is at least 1, since C has no empty arrays.
struct Capacities {
  size_t buffers = 1;
  size_t scratch = 1;
  size_t launches = 1;
  size_t arguments = 1;

  void Hold(const Strategy& strategy) {
    scratch = std::max(scratch, strategy.scratch.size());
    launches = std::max(launches, strategy.launches.size());
    for (const LaunchSpec& launch : strategy.launches)
      arguments = std::max(arguments, launch.arguments.size());
  }

  void Hold(const Workload& workload) {
    buffers = std::max(buffers, workload.buffers.size());
    if (workload.reference) Hold(*workload.reference);
    for (const Strategy& strategy : workload.strategies) Hold(strategy);
  }

  std::string Text() const {
    return absl::StrFormat(
        "enum {\n  @_MAX_BUFFERS = %d,\n  @_MAX_SCRATCH = %d,\n  @_MAX_LAUNCHES = %d,\n"
        "  @_MAX_ARGUMENTS = %d\n};\n",
        buffers, scratch, launches, arguments);
  }
};

// Returns the example in the header's opening comment, which calls the first workload's function.
std::string Usage(const Workload& workload, const std::string& identifier) {
  std::vector<std::string> sizes = header::SizeIdentifiers(SizeNames(workload.default_sizes));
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
      "// At a tuned device and sizes the plan is the winner, and elsewhere the reference. With\n"
      "// @_ALLOW_UNCHECKED, the nearest winner that is valid there comes before the reference.\n",
      sizes.empty() ? ""
                    : absl::StrCat("//   $_", identifier, "_sizes sizes = {",
                                   absl::StrJoin(sizes, ", "), "};\n"),
      identifier, sizes.empty() ? "" : "sizes, ", absl::StrJoin(buffers, ", "), buffers.size());
}

}  // namespace

absl::StatusOr<std::string> WriteHeader(const std::vector<ExportedStudy>& winners,
                                        const std::string& prefix) {
  if (!expr::IsIdentifier(prefix)) {
    return Invalid("the prefix ", header::Quote(prefix),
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

  header::Definitions definitions;
  Capacities capacities;
  std::string opening = "// Tuned OpenCL plans, written by `hone export --header`. Do not edit.\n";
  std::string sections;
  size_t k = 0;
  for (const auto& [key, entries] : workloads) {
    if (k == 0) opening += Usage(*entries[0]->workload, identifiers[k]);
    capacities.Hold(*entries[0]->workload);
    HONE_ASSIGN_OR_RETURN(const std::string section,
                          header::WriteSection(entries, identifiers[k++], definitions));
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
