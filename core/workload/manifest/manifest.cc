#include "core/workload/manifest/manifest.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/digest.h"
#include "core/base/directive.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/exchange/toml.h"
#include "core/expr/work_limit.h"
#include "core/workload/manifest/bands_reader.h"
#include "core/workload/manifest/buffer_reader.h"
#include "core/workload/manifest/caller_reader.h"
#include "core/workload/manifest/language_check.h"
#include "core/workload/manifest/strategy_reader.h"
#include "core/workload/manifest/t1_reader.h"
#include "core/workload/manifest/table_reader.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/named_reference.h"

namespace hone {
namespace {

using NameList = std::vector<std::string>;

void ReadSizes(const TomlEntry& table, Sizes& sizes) {
  for (const TomlEntry& member : table.Members()) {
    CheckIdentifier(member);
    if (member.key() == "i") member.Refuse("\"i\" is the index in a fill; rename the size");
    sizes[member.key()] = OrThrow(member.Parse({}).Count({}, 0));
  }
}

// Adds a notice for each parameter that the source redefines outside any #if, since the parameter's
// values then make no difference.
void NoteOverriddenParameters(const Strategy& strategy, Workload& workload) {
  int depth = 0;
  for (const absl::string_view line : absl::StrSplit(strategy.source, '\n')) {
    const auto [directive, rest] = SplitDirective({line.data(), line.size()});
    depth += (directive.starts_with("if") ? 1 : 0) - (directive == "endif" ? 1 : 0);
    if (depth > 0 || directive != "define") continue;
    const std::string macro(rest.substr(0, rest.find_first_of(" \t(")));
    const auto parameter = std::ranges::find(strategy.parameters, macro, &ParameterSpec::name);
    if (parameter == strategy.parameters.end()) continue;
    std::string notice =
        absl::StrCat("the source of ", strategy.name, " overrides the parameter ", parameter->name,
                     " with a #define of its own; put that under #ifndef ", parameter->name);
    if (std::ranges::count(workload.notices, notice) == 0)
      workload.notices.push_back(std::move(notice));
  }
}

void ReadStrategies(const TomlEntry& root, Workload& workload, Files& files) {
  const TomlEntry strategies = root.Require("strategies");
  const std::vector<TomlEntry> items = strategies.Items();
  if (items.empty()) strategies.Refuse("there must be at least one strategy");
  for (const TomlEntry& item : items) {
    Strategy strategy = ReadStrategy(item, workload, files);
    if (std::ranges::count(workload.strategies, strategy.name, &Strategy::name) > 0) {
      item.Refuse("two strategies are named \"", strategy.name, "\"");
    }
    NoteOverriddenParameters(strategy, workload);
    workload.strategies.push_back(std::move(strategy));
  }
}

void ReadWorkload(const std::string& text, const ManifestOrigin& origin, Files& files,
                  Workload& workload) {
  const toml::table table = OrThrow(ParseToml(origin.path, text));
  const TomlEntry root(table, "the manifest", origin);
  root.ExpectKeys({"name", "description", "captured", "sizes", "cost", "buffers", "bands",
                   "reference", "strategies", "scalars", "structs", "datasets", "tables", "caller",
                   "language"});
  workload.name = ReadName(root);
  if (const std::optional<TomlEntry> language = root.Find("language")) {
    workload.language = OrThrow(At(language->where(), FindLanguage(language->String())));
  }
  if (const std::optional<TomlEntry> description = root.Find("description")) {
    workload.description = description->String();
  }
  // Captures that version 0.1.0 stored lack the key `captured`, and have only these words.
  workload.captured = absl::StrContains(workload.description, " as a program launched it, on ");
  if (const std::optional<TomlEntry> captured = root.Find("captured")) {
    workload.captured = captured->Bool();
  }
  if (const std::optional<TomlEntry> sizes = root.Find("sizes")) {
    ReadSizes(*sizes, workload.default_sizes);
  }
  if (const std::optional<TomlEntry> cost = root.Find("cost")) {
    const NameList names = FixedNames(workload.default_sizes);
    cost->ExpectKeys({"flops", "bytes"});
    workload.flops = cost->ParseIfPresent("flops", names);
    workload.bytes = cost->ParseIfPresent("bytes", names);
  }
  ReadData(root, workload, files);
  if (const std::optional<TomlEntry> caller = root.Find("caller")) ReadCaller(*caller, workload);
  if (const std::optional<TomlEntry> reference = root.Find("reference")) {
    workload.reference = ReadReference(*reference, workload, files);
  }
  ManifestOrigin with_tables = origin;
  if (const std::optional<TomlEntry> tables = root.Find("tables")) {
    with_tables.tables = ReadTables(*tables, workload, files);
  }
  ReadStrategies(TomlEntry(table, root.key(), with_tables), workload, files);
  if (const std::optional<TomlEntry> bands = root.Find("bands")) {
    workload.bands = ReadBands(*bands, workload);
  }
  OrThrow(CheckLanguage(workload));
}

// Reads the manifest in `files`, or the one that their T1 file translates to.
void ReadManifestOrT1(Files& files, Workload& workload) {
  const std::string& path = files.manifest_path();
  if (path.ends_with(".cl") || path.ends_with(".cu")) {
    throw Invalid(path, " is a kernel, not a manifest; `hone init` writes one to start from");
  }
  if (!IsT1(path)) return ReadWorkload(OrThrow(files.ReadText(path)), {path}, files, workload);
  const T1Translation translation = OrThrow(DeriveManifest(files));
  ReadWorkload(translation.manifest, {path, translation.t1_lines}, files, workload);
  for (const std::string& notice : translation.notices)
    workload.notices.push_back(ValidUtf8(notice));
  workload.obstacle = ValidUtf8(translation.obstacle);
}

absl::Status ReadNamedReference(Files& files, Workload& workload) {
  if (!workload.lacks_reference()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = files.ReadText(kNamedReferenceFile);
  if (absl::IsNotFound(text.status())) return absl::OkStatus();
  HONE_RETURN_IF_ERROR(text.status());
  HONE_ASSIGN_OR_RETURN(workload.named_reference, ParseNamedReference(workload, *text));
  return absl::OkStatus();
}

// Hashes what Study::ComputeKey() does, but with each expression's text in place of its value.
std::string BasisOf(const Workload& workload) {
  const auto text = [](const std::optional<Formula>& formula) {
    return formula ? formula->expression.text() : std::string();
  };
  Digester digester;
  digester.Add(workload.name, workload.default_sizes.size(), workload.buffers.size());
  for (const auto& [name, value] : workload.default_sizes) digester.Add(name);
  for (const BufferSpec& spec : workload.buffers) {
    digester.Add(spec.name, spec.type, spec.role,
                 spec.fills.empty() ? "" : spec.fills[0].expression.text(),
                 spec.file ? spec.file->digest : "", spec.expected ? spec.expected->digest : "",
                 text(spec.rtol), text(spec.atol), spec.shape.size());
    for (const Formula& extent : spec.shape) digester.Add(extent.expression.text());
  }
  AddTraits(workload, digester);
  if (workload.reference) return digester.Add(workload.reference->key).Finish();
  if (!workload.lacks_reference()) return digester.Finish();
  if (const auto& named = workload.named_reference; named && named->strategy) {
    return digester.Add(workload.strategies[*named->strategy].key, named->text).Finish();
  }
  // The default candidate is the reference.
  digester.Add(workload.strategies[0].key);
  for (const ParameterSpec& parameter : workload.strategies[0].parameters) {
    const auto* formula = std::get_if<Formula>(&parameter.values);
    digester.Add(formula != nullptr ? formula->expression.text()
                                    : std::get<expr::List>(parameter.values)[0].Text());
  }
  return digester.Finish();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Workload>> ReadManifest(Files& files) {
  const expr::WorkLimit limit;
  auto workload = std::make_shared<Workload>();
  try {
    ReadManifestOrT1(files, *workload);
  } catch (const absl::Status& status) {
    return Invalid(ValidUtf8(std::string(status.message())));
  }
  HONE_RETURN_IF_ERROR(ReadNamedReference(files, *workload));
  Digester digester;
  for (const auto& [path, content] : files.used().files) digester.Add(path, Digest(content));
  workload->id = digester.Finish();
  workload->basis = BasisOf(*workload);
  return workload;
}

}  // namespace hone
