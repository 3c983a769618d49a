// A T1 file holds the settings of a run. Hone takes them from the command line, so they become
// notices.

#include <cmath>

#include "core/exchange/t1_draft.h"

namespace hone::t1 {
namespace {

void NoteBudget(const Json& entry, ManifestDraft& draft) {
  const std::string& type = entry.Require("Type").OneOf(
      {"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
  const expr::Value& value = entry.Require("BudgetValue").Number();
  std::string flag = "--trials with " + value.Text() + " of the candidates";
  if (type == "TuningDuration") flag = "--budget " + value.Text() + "s";
  if (type == "ConfigurationCount") flag = absl::StrCat("--trials ", std::ceil(value.as_double()));
  draft.Note(entry, "Budget is not applied; to have it, give `hone tune` ", flag);
}

void NoteSearch(const Json& search, ManifestDraft& draft) {
  const std::string& name = search.Require("Name").String();
  std::string advice = "Hone's own model picks the candidates";
  if (name == "Deterministic" || name == "brute_force") {
    advice = "to have it, give `hone tune` --search exhaustive";
  } else if (name == "Random" || name == "random_sample") {
    advice = "to have it, give `hone tune` --search random";
  }
  draft.Note(search, "Search \"", name, "\" is not applied; ", advice);
}

}  // namespace

void NoteSettings(const Json& root, const Json& kernel, ManifestDraft& draft) {
  for (const Json& entry : ItemsOf(root, "Budget")) NoteBudget(entry, draft);
  if (const Json* search = root.Find("Search")) NoteSearch(*search, draft);
  if (const Json* general = root.Find("General")) {
    draft.NoteUnknownKeys(*general, {"FormatVersion", "LoggingLevel", "TimeUnit", "OutputFile",
                                     "OutputFormat", "BenchmarkName"});
    if (const Json* output = general->Find("OutputFile")) {
      draft.Note(*output, "OutputFile is not written; `hone export --t4` writes the results");
    }
  }
  if (const Json* device = kernel.Find("Device")) {
    draft.Note(*device, "Device is not applied; --device picks one");
  }
  if (const Json* profiling = kernel.Find("Profiling"); profiling && profiling->Number().Truth()) {
    draft.Note(*profiling, "Profiling is not applied; `hone profile` explains a candidate");
  }
  if (const Json* input = kernel.Find("SimulationInput")) {
    draft.Note(*input, "SimulationInput is ignored, so tuning runs the kernel; `hone replay` ",
               "searches recorded results");
  }
}

}  // namespace hone::t1
