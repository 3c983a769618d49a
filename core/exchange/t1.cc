#include "core/exchange/t1.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/exchange/t1_draft.h"
#include "core/exchange/toml.h"
#include "core/expr/lexer.h"

namespace hone {
namespace t1 {
namespace {

const char* DialectName(const ManifestDraft& draft) {
  return draft.kernel_tuner ? "Kernel Tuner" : "KTT";
}

void ChooseDialect(const Json& root, const Json& kernel, ManifestDraft& draft) {
  const Json* chosen = root.Find("HoneDialect");
  draft.kernel_tuner = chosen != nullptr ? chosen->OneOf({"kt", "ktt"}) == "kt"
                                         : kernel.Find("ProblemSize") != nullptr;
  const char* reason = draft.kernel_tuner ? "since it has a ProblemSize (--dialect ktt overrides)"
                                          : "since it has no ProblemSize";
  draft.result.notices.push_back(absl::StrCat(draft.file_name, " is read as T1 in ",
                                              DialectName(draft), "'s dialect, ",
                                              chosen != nullptr ? "as asked" : reason));
}

// Returns the source's path, or kT1NoSource if there is no source to run.
std::string ReadKernel(const Json& kernel, ManifestDraft& draft) {
  const Json& language = kernel.Require("Language");
  draft.is_cuda = language.OneOf({"OpenCL", "CUDA", "HIP", "Vulkan", "Hypertuner"}) == "CUDA";
  if (!draft.is_cuda && language.String() != "OpenCL") {
    draft.result.obstacle = absl::StrCat(
        draft.Where(language), ": the Language is ", language.String(),
        ", and Hone runs OpenCL and CUDA only; `hone check` can still count the candidates");
    draft.buffers = {{kernel.line, R"(buffers.none = {type = "char", shape = [], role = "out"})"}};
    draft.launch = {{kernel.line, "global = [1]"}};
    return kT1NoSource;
  }
  const Json& file = kernel.Require("KernelFile");
  const absl::StatusOr<const std::string*> source = draft.read(file.String(), T1FileKind::kSource);
  const std::string text = source.ok() ? DecodeText(file.String(), **source).value_or("") : "";
  ReadArguments(kernel, text, draft);
  ReadLaunch(kernel, text, draft);
  if (source.ok()) return file.String();
  draft.result.obstacle = absl::StrCat(
      draft.Where(file), ": the KernelFile cannot be run: ", source.status().message());
  return kT1NoSource;
}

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

// A T1 file holds the settings of a run, such as the budget. Hone takes those from the command
// line, so they become notices.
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

// KTT gives a template's arguments apart from its name.
std::string CudaKernelName(const Json& kernel) {
  std::vector<std::string> types;
  for (const Json& type : ItemsOf(kernel, "KernelTypeNames")) types.push_back(type.String());
  const std::string& name = kernel.Require("KernelName").String();
  return types.empty() ? name : absl::StrCat(name, "<", absl::StrJoin(types, ", "), ">");
}

void WriteManifest(const Json& kernel, const std::string& source, ManifestDraft& draft) {
  const auto add = [&](int t1_line, const std::string& text) {
    absl::StrAppend(&draft.result.manifest, text, "\n");
    draft.result.t1_lines.push_back(t1_line);
  };
  const auto line_of = [&](const char* key) {
    const Json* member = kernel.Find(key);
    return (member != nullptr ? *member : kernel).line;
  };
  const auto add_lines = [&](const ManifestPieces& lines) {
    for (const ManifestPiece& line : lines) add(line.t1_line, line.text);
  };
  const auto add_array = [&](const std::string& key, const ManifestPieces& items) {
    add(kernel.line, key + " = [");
    for (const ManifestPiece& item : items) add(item.t1_line, "  " + TomlString(item.text) + ",");
    add(kernel.line, "]");
  };
  const Json& name = kernel.Require("KernelName");
  // A CUDA kernel's name may hold a namespace and template arguments.
  const std::string path = name.String().substr(0, name.String().find('<'));
  const std::string function = path.substr(path.rfind(':') + 1);
  if (!expr::IsName(function) ||
      (function != name.String() && !draft.is_cuda && draft.result.obstacle.empty())) {
    name.Refuse("KernelName must be a function's name");
  }
  for (std::string notice : draft.result.notices) {
    std::ranges::replace_if(notice, [](char c) { return !absl::ascii_isprint(c); }, '?');
    add(1, "# " + notice);
  }
  add(1, "");
  add(name.line, "name = " + TomlString(function));
  add(name.line, absl::StrCat("description = \"From T1, in ", DialectName(draft), "'s dialect\""));
  if (draft.is_cuda) add(line_of("Language"), "language = \"cuda\"");
  add_lines(draft.buffers);
  add(1, "");
  add(kernel.line, "[[strategies]]");
  add(name.line, "name = " + TomlString(function));
  add(line_of("KernelFile"), "source = " + TomlString(source));
  if (!draft.options.empty()) {
    add(line_of("CompilerOptions"), "options = " + TomlString(absl::StrJoin(draft.options, " ")));
  }
  if (!draft.constraints.empty()) add_array("constraints", draft.constraints);
  add(1, "");
  add(kernel.line, "[strategies.params]");
  add_lines(draft.params);
  add(1, "");
  add(kernel.line, "[[strategies.launches]]");
  add(name.line, "kernel = " + TomlString(draft.is_cuda ? CudaKernelName(kernel) : function));
  add_lines(draft.launch);
  add_array("args", draft.arguments);
}

void Translate(const Json& root, ManifestDraft& draft) {
  if (root.Find("ConfigurationSpace") == nullptr && root.Find("results") != nullptr) {
    root.Refuse("this holds T4 results, not a T1 input; `hone replay` and --history read those");
  }
  const Json& space = root.Require("ConfigurationSpace");
  const Json& kernel = root.Require("KernelSpecification");
  ChooseDialect(root, kernel, draft);
  draft.NoteUnknownKeys(root, {"General", "ConfigurationSpace", "Search", "Budget",
                               "KernelSpecification", "BenchmarkConfig", "HoneDialect", "$schema"});
  draft.NoteUnknownKeys(
      kernel,
      {"Language",        "KernelName", "KernelFile",         "GlobalSize",  "LocalSize",
       "GlobalSizeType",  "Device",     "CompilerOptions",    "Profiling",   "SharedMemory",
       "SimulationInput", "Arguments",  "ReferenceArguments", "ProblemSize", "GridDivX",
       "GridDivY",        "GridDivZ",   "BenchmarkName",      "Misc",        "KernelTypeNames",
       "Stream"});
  ReadSpace(space, draft);
  const std::string source = ReadKernel(kernel, draft);
  NoteSettings(root, kernel, draft);
  WriteManifest(kernel, source, draft);
}

}  // namespace
}  // namespace t1

absl::StatusOr<T1Translation> TranslateT1(const std::string& file_name, const std::string& text,
                                          const T1FileReader& read) {
  t1::ManifestDraft draft{.file_name = file_name, .read = read};
  try {
    t1::Translate(ParseJson(text), draft);
  } catch (const JsonError& error) {
    const bool is_placeholder = absl::StrContains(error.message, '$');
    return Invalid(file_name, ":", error.line, ": ", error.message,
                   is_placeholder ? "; write values in place of KTT's $name placeholders" : "");
  }
  return std::move(draft.result);
}

std::string WithT1Dialect(const std::string& text, const std::string& dialect) {
  // An existing HoneDialect key is renamed to one that is accepted but never read.
  std::string edited = absl::StrReplaceAll(text, {{"\"HoneDialect\"", "\"$schema\""}});
  const size_t brace = edited.find('{');
  if (brace == std::string::npos) return edited;
  return edited.insert(brace + 1, absl::StrCat("\"HoneDialect\": \"", dialect, "\", "));
}

}  // namespace hone
