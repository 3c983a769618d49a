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
#include "core/workload/manifest/strategy_reader.h"
#include "core/workload/manifest/t1_reader.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/named_reference.h"

namespace hone {
namespace {

using NameList = std::vector<std::string>;

absl::Status ReadSizes(const TomlEntry& table, Sizes& sizes) {
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> members, table.Members(kMaxItems));
  for (const TomlEntry& member : members) {
    HONE_RETURN_IF_ERROR(CheckIdentifier(member));
    if (member.key() == "i") return member.Error("\"i\" is the index in a fill; rename the size");
    HONE_ASSIGN_OR_RETURN(const Formula formula, member.Parse({}));
    HONE_ASSIGN_OR_RETURN(sizes[member.key()], formula.Count({}, 0));
  }
  return absl::OkStatus();
}

absl::Status ReadOptional(const TomlEntry& table, const std::string& key, const NameList& names,
                          std::optional<Formula>& formula) {
  if (const std::optional<TomlEntry> entry = table.Find(key)) {
    HONE_ASSIGN_OR_RETURN(formula, entry->Parse(names));
  }
  return absl::OkStatus();
}

absl::StatusOr<DataFile> ReadData(const TomlEntry& entry, v1::ElementType type, Files& files) {
  HONE_ASSIGN_OR_RETURN(const std::string path, entry.String());
  HONE_ASSIGN_OR_RETURN(const std::string* file,
                        At(entry.where(), files.Read(path, kMaxWorkloadBytes)));
  HONE_ASSIGN_OR_RETURN(NpyArray array, At(absl::StrCat(entry.where(), ": ", path),
                                           ParseNpy(files.Share(file), ElementOf(type))));
  return DataFile{.path = path, .digest = Digest(array.bytes), .array = std::move(array)};
}

absl::StatusOr<v1::BufferRole> ReadRole(const TomlEntry& table) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry entry, table.Require("role"));
  HONE_ASSIGN_OR_RETURN(const std::string role, entry.String());
  if (role == "in") return v1::BUFFER_ROLE_IN;
  if (role == "out") return v1::BUFFER_ROLE_OUT;
  if (role == "inout") return v1::BUFFER_ROLE_INOUT;
  return entry.Error(
      absl::StrCat("unknown role \"", role, "\"", Suggestion(role, {"in", "out", "inout"})));
}

absl::Status CheckRole(const TomlEntry& table, const BufferSpec& buffer) {
  const int sources = (buffer.fill ? 1 : 0) + (buffer.file ? 1 : 0);
  const std::string subject = "buffer " + buffer.name;
  if (buffer.is_input() && sources != 1) {
    return table.Error(subject + " is an input, so it needs either fill or file");
  }
  if (!buffer.is_input() && sources != 0) {
    return table.Error(subject + " has initial contents, so its role must be \"inout\"");
  }
  if (!buffer.is_output() && (buffer.expected || buffer.atol || buffer.rtol)) {
    return table.Error(subject + " is not an output, so it takes no expected, atol or rtol");
  }
  if (!ElementOf(buffer.type).is_float() && (buffer.atol || buffer.rtol)) {
    return table.Error(subject + " holds integers, which match exactly: remove atol and rtol");
  }
  return absl::OkStatus();
}

absl::StatusOr<BufferSpec> ReadBuffer(const TomlEntry& table, NameList names, Files& files) {
  HONE_RETURN_IF_ERROR(
      table.ExpectKeys({"type", "shape", "role", "fill", "file", "expected", "atol", "rtol"}));
  HONE_ASSIGN_OR_RETURN(BufferSpec buffer, ReadLayout(table, names));
  HONE_ASSIGN_OR_RETURN(buffer.role, ReadRole(table));
  HONE_RETURN_IF_ERROR(ReadOptional(table, "atol", names, buffer.atol));
  HONE_RETURN_IF_ERROR(ReadOptional(table, "rtol", names, buffer.rtol));
  if (const std::optional<TomlEntry> fill = table.Find("fill")) {
    names.emplace_back("i");
    HONE_ASSIGN_OR_RETURN(buffer.fill, fill->Parse(names, expr::Expression::Randomness::kAllowed));
  }
  if (const std::optional<TomlEntry> file = table.Find("file")) {
    HONE_ASSIGN_OR_RETURN(buffer.file, ReadData(*file, buffer.type, files));
  }
  if (const std::optional<TomlEntry> expected = table.Find("expected")) {
    HONE_ASSIGN_OR_RETURN(buffer.expected, ReadData(*expected, buffer.type, files));
  }
  HONE_RETURN_IF_ERROR(CheckRole(table, buffer));
  return buffer;
}

absl::Status ReadBuffers(const TomlEntry& root, Workload& workload, Files& files) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry buffers, root.Require("buffers"));
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> members, buffers.Members(kMaxItems));
  int64_t data_bytes = 0;  // Each buffer that names a file has its own copy.
  for (const TomlEntry& member : members) {
    HONE_ASSIGN_OR_RETURN(workload.buffers.emplace_back(),
                          ReadBuffer(member, FixedNames(workload.default_sizes), files));
    for (const auto* data : {&workload.buffers.back().file, &workload.buffers.back().expected}) {
      if (*data) data_bytes += std::ssize((*data)->array.bytes);
    }
    HONE_RETURN_IF_ERROR(At(member.where(), CheckBundleSize(0, data_bytes)));
  }
  if (std::ranges::none_of(workload.buffers, &BufferSpec::is_output)) {
    return buffers.Error("no buffer has the role \"out\" or \"inout\", so nothing can be checked");
  }
  return absl::OkStatus();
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

absl::Status ReadStrategies(const TomlEntry& root, Workload& workload, Files& files) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry strategies, root.Require("strategies"));
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, strategies.Items(kMaxItems));
  if (items.empty()) return strategies.Error("there must be at least one strategy");
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(Strategy strategy, ReadStrategy(item, workload, files));
    if (std::ranges::count(workload.strategies, strategy.name, &Strategy::name) > 0) {
      return item.Error(absl::StrCat("two strategies are named \"", strategy.name, "\""));
    }
    NoteOverriddenParameters(strategy, workload);
    workload.strategies.push_back(std::move(strategy));
  }
  return absl::OkStatus();
}

absl::Status ReadWorkload(const std::string& path, Files& files, Workload& workload) {
  if (absl::EndsWith(path, ".cl")) {
    return Invalid(path, " is a kernel, not a manifest; `hone init` writes one to start from");
  }
  HONE_ASSIGN_OR_RETURN(const std::string text, files.ReadText(path));
  HONE_ASSIGN_OR_RETURN(const toml::table table, ParseToml(path, text));
  const TomlEntry root(table, "the manifest", path);
  HONE_RETURN_IF_ERROR(root.ExpectKeys({"name", "description", "captured", "sizes", "cost",
                                        "buffers", "bands", "reference", "strategies"}));
  HONE_ASSIGN_OR_RETURN(workload.name, ReadName(root));
  if (const std::optional<TomlEntry> description = root.Find("description")) {
    HONE_ASSIGN_OR_RETURN(workload.description, description->String());
  }
  // Captures that version 0.1.0 stored lack the key `captured`, and have only these words.
  workload.captured = absl::StrContains(workload.description, " as a program launched it, on ");
  if (const std::optional<TomlEntry> captured = root.Find("captured")) {
    HONE_ASSIGN_OR_RETURN(workload.captured, captured->Bool());
  }
  if (const std::optional<TomlEntry> sizes = root.Find("sizes")) {
    HONE_RETURN_IF_ERROR(ReadSizes(*sizes, workload.default_sizes));
  }
  if (const std::optional<TomlEntry> cost = root.Find("cost")) {
    const NameList names = FixedNames(workload.default_sizes);
    HONE_RETURN_IF_ERROR(cost->ExpectKeys({"flops", "bytes"}));
    HONE_RETURN_IF_ERROR(ReadOptional(*cost, "flops", names, workload.flops));
    HONE_RETURN_IF_ERROR(ReadOptional(*cost, "bytes", names, workload.bytes));
  }
  HONE_RETURN_IF_ERROR(ReadBuffers(root, workload, files));
  if (const std::optional<TomlEntry> reference = root.Find("reference")) {
    HONE_ASSIGN_OR_RETURN(workload.reference, ReadReference(*reference, workload, files));
  }
  HONE_RETURN_IF_ERROR(ReadStrategies(root, workload, files));
  if (const std::optional<TomlEntry> bands = root.Find("bands")) {
    HONE_ASSIGN_OR_RETURN(workload.bands, ReadBands(*bands, workload));
  }
  return absl::OkStatus();
}

absl::Status ReadT1Workload(const std::string& path, Files& files, Workload& workload) {
  HONE_ASSIGN_OR_RETURN(const T1Translation translation, DeriveManifest(files));
  if (const absl::Status status = ReadWorkload(kManifestName, files, workload); !status.ok()) {
    return Invalid(RelocateToT1(path, translation, status.message()));
  }
  RelocateToT1(path, translation, workload);
  for (const std::string& notice : translation.notices)
    workload.notices.push_back(ValidUtf8(notice));
  workload.obstacle = ValidUtf8(translation.obstacle);
  return absl::OkStatus();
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
    digester.Add(spec.name, spec.type, spec.role, text(spec.fill),
                 spec.file ? spec.file->digest : "", spec.expected ? spec.expected->digest : "",
                 text(spec.rtol), text(spec.atol), spec.shape.size());
    for (const Formula& extent : spec.shape) digester.Add(extent.expression.text());
  }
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
  const auto read = IsT1(files.manifest_path()) ? ReadT1Workload : ReadWorkload;
  if (const absl::Status status = read(files.manifest_path(), files, *workload); !status.ok()) {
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
