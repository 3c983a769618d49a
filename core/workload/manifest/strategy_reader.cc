#include "core/workload/manifest/strategy_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/base/text.h"
#include "core/expr/lexer.h"
#include "core/workload/manifest/argument_reader.h"
#include "core/workload/manifest/buffer_reader.h"
#include "core/workload/manifest/language_check.h"
#include "core/workload/source/build_options.h"
#include "core/workload/source/inliner.h"
#include "core/workload/target.h"

namespace hone {
namespace {

constexpr size_t kMaxSourcesBytes = 16 << 20;

bool Has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

ParameterSpec ReadParameter(const TomlEntry& entry, const std::vector<std::string>& fixed_names) {
  CheckIdentifier(entry);
  if (Has(fixed_names, entry.key())) entry.Refuse(entry.key() + " is already a size's name");
  if (entry.is_string()) return {entry.key(), entry.where(), entry.Parse(fixed_names)};
  const std::vector<TomlEntry> items = entry.Items(expr::kMaxListLength);
  if (items.empty()) entry.Refuse(entry.key() + " has no values");
  expr::List values;
  for (const TomlEntry& item : items) values.push_back(item.Literal());
  return {entry.key(), entry.where(), std::move(values)};
}

LaunchSpec ReadLaunch(const TomlEntry& table, std::vector<std::string> names,
                      const Workload& workload, const Strategy& strategy) {
  table.ExpectKeys({"kernel", "global", "local", "args", "repeat", "cluster"});
  LaunchSpec launch{.repeat = table.ParseIfPresent("repeat", names), .where = table.where()};
  if (launch.repeat) {
    if (Has(names, "step") || Has(NamesOf(workload.scalars), "step")) {
      table.Refuse("\"step\" counts the steps of a repeated launch; rename the other one");
    }
    names.emplace_back("step");
  }
  const TomlEntry kernel = table.Require("kernel");
  launch.kernel = kernel.String();
  if (LanguageOf(workload.language).is_cpp ? !IsCppName(launch.kernel)
                                           : !expr::IsIdentifier(launch.kernel)) {
    kernel.Refuse("kernel must be a function's name");
  }
  const TomlEntry global = table.Require("global");
  launch.global = global.ParseEach(names);
  if (launch.global.empty() || launch.global.size() > 3) {
    global.Refuse("global must have one to three dimensions");
  }
  if (const std::optional<TomlEntry> local = table.Find("local")) {
    launch.local = local->ParseEach(names);
    if (launch.local.size() != launch.global.size()) {
      local->Refuse("local must have as many dimensions as global");
    }
  }
  if (const std::optional<TomlEntry> cluster = table.Find("cluster")) {
    launch.cluster = cluster->ParseEach(names);
    if (launch.cluster.size() != launch.local.size()) {
      cluster->Refuse("cluster needs local, and must have as many dimensions");
    }
  }
  for (const TomlEntry& item : table.Require("args").Items()) {
    launch.arguments.push_back(ReadArgument(item, names, workload, strategy));
  }
  return launch;
}

// The key leaves out the value lists and the constraints, so that editing those retires no trial.
std::string KeyOf(const Strategy& strategy, const Workload& workload) {
  Digester digester;
  std::string texts;  // Those of the expressions, which may name tables.
  const auto add = [&](const std::vector<Formula>& formulas) {
    digester.Add(formulas.size());
    for (const Formula& formula : formulas) {
      digester.Add(formula.expression.text());
      texts += formula.expression.text();
    }
  };
  const auto add_buffer = [&](const BufferSpec& buffer) {
    digester.Add(buffer.name, buffer.type);
    add(buffer.shape);
    if (const std::string traits = buffer.TraitsText(); !traits.empty()) digester.Add(traits);
    texts += buffer.TraitsText();
  };
  const auto add_launch = [&](const LaunchSpec& launch) {
    digester.Add(launch.kernel, launch.arguments.size());
    add(launch.global);
    add(launch.local);
    if (!launch.cluster.empty()) add(launch.cluster);
    for (const ArgumentSpec& argument : launch.arguments) {
      digester.Add(argument.name, argument.type, argument.value.expression.text());
      if (!argument.text.empty()) digester.Add(argument.text);
      texts += argument.value.expression.text() + argument.text;
    }
    if (launch.repeat) digester.Add("repeat", launch.repeat->expression.text());
    if (launch.repeat) texts += launch.repeat->expression.text();
  };
  digester.Add(strategy.name, strategy.source, strategy.options, strategy.scratch.size());
  if (strategy.language != v1::LANGUAGE_OPENCL) digester.Add(LanguageOf(strategy.language).name);
  if (!strategy.target.empty()) digester.Add("target", strategy.target);
  std::ranges::for_each(strategy.scratch, add_buffer);
  std::ranges::for_each(strategy.launches, add_launch);
  if (!strategy.prepare.empty()) digester.Add("prepare", strategy.prepared.size());
  std::ranges::for_each(strategy.prepared, add_buffer);
  std::ranges::for_each(strategy.prepare, add_launch);
  if (strategy.variant) add({*strategy.variant});
  for (const std::string& variant : strategy.variants) digester.Add(variant);
  for (const auto& [name, digest] : workload.table_digests) {
    if (absl::StrContains(texts, name)) digester.Add(digest);
  }
  return digester.Finish();
}

// Reads the scratch or the prepared buffers.
void ReadOwnBuffers(const std::optional<TomlEntry>& table, v1::BufferRole role,
                    const std::vector<std::string>& names, const Workload& workload,
                    Strategy& strategy) {
  if (!table) return;
  std::vector<BufferSpec>& own =
      role == v1::BUFFER_ROLE_SCRATCH ? strategy.scratch : strategy.prepared;
  for (const TomlEntry& member : table->Members()) {
    member.ExpectKeys({"type", "shape"});
    if (Has(NamesOf(workload.buffers), member.key()) ||
        Has(NamesOf(strategy.scratch), member.key())) {
      member.Refuse(member.key() + " is already a buffer's name");
    }
    if (Has(NamesOf(workload.scalars), member.key()))
      member.Refuse(member.key() + " is already a scalar's name");
    own.push_back(ReadLayout(member, names, workload, strategy.prepared));
    own.back().role = role;
  }
}

// What is prepared must hold for all of an operation's runs.
void RequireOnlyConstants(const TomlEntry& table, const LaunchSpec& launch,
                          const Workload& workload) {
  for (const ArgumentSpec& argument : launch.arguments) {
    if (argument.kind == ArgumentSpec::Kind::kCallersScalar) {
      table.Refuse("scalar ", argument.name,
                   " may change at each call, so preparing cannot use it");
    }
    for (const BufferSpec& buffer : workload.buffers) {
      if (buffer.traits.constant() ||
          (argument.name != buffer.name && !argument.MayBe(buffer.name)))
        continue;
      table.Refuse("preparing cannot use buffer ", buffer.name,
                   ", since it is not an input with constant = true");
    }
  }
}

void CheckPreparedAreFilled(const Strategy& strategy) {
  const auto first_use = [&](const std::string& buffer) {
    return std::ranges::find_if(strategy.prepare, [&](const LaunchSpec& launch) {
      return std::ranges::any_of(launch.arguments,
                                 [&](const auto& each) { return each.MayBe(buffer); });
    });
  };
  for (const BufferSpec& buffer : strategy.prepared) {
    if (first_use(buffer.name) == strategy.prepare.end()) {
      throw Invalid(buffer.where, ": no launch in [[strategies.prepare]] fills ", buffer.name);
    }
    if (buffer.first_extent && first_use(buffer.first_extent->buffer) >= first_use(buffer.name)) {
      throw Invalid(buffer.where, ": the shape of ", buffer.name, " uses ",
                    buffer.first_extent->buffer,
                    ", so an earlier launch than its own must write that");
    }
  }
}

[[noreturn]] void RefuseLargeSources(const TomlEntry& entry) {
  entry.Refuse("the strategies' sources together are larger than the limit of ",
               kMaxSourcesBytes >> 20, " MiB");
}

// Splits the file at each separating line, and inlines each part as a source of its own.
std::vector<std::string> ReadVariants(const TomlEntry& source, v1::Language language,
                                      Files& files) {
  const std::string path = source.String();
  const std::string* bytes = OrThrow(At(source.where(), files.Read(path, kMaxSourcesBytes)));
  const std::string text = OrThrow(At(source.where(), DecodeText(path, *bytes)));
  std::vector<std::string> variants;
  size_t total_bytes = 0;
  for (const absl::string_view part : absl::StrSplit(text, "\n#pragma hone variant\n")) {
    const std::string part_path =
        NormalPath(absl::StrCat(path, " (variant ", variants.size(), ")"));
    files.Derive(part_path, absl::StrCat(part, "\n"));
    variants.push_back(
        OrThrow(At(source.where(), InlineIncludes(files, part_path, Repeats::kKept, language))));
    if ((total_bytes += variants.back().size()) > kMaxSourcesBytes) RefuseLargeSources(source);
  }
  return variants;
}

std::string ReadTarget(const TomlEntry& entry, v1::Language language) {
  if (language != v1::LANGUAGE_OPENCL) {
    entry.Refuse("only OpenCL has target; ", LanguageOf(language).title,
                 " is compiled for all that the device has, so remove it");
  }
  std::string name = entry.String();
  if (FindCodeTarget(name) != nullptr) return name;
  std::vector<std::string> known;
  known.reserve(kCodeTargets.size());
  for (const CodeTarget& target : kCodeTargets) known.emplace_back(target.name);
  entry.Refuse("unknown target \"", name, "\"", Suggestion(name, known));
}

// Reads all but the name, target, parameters and constraints, which the strategy has already.
Strategy ReadKernels(Strategy strategy, const TomlEntry& table,
                     const std::vector<std::string>& names, const Workload& workload,
                     Files& files) {
  const TomlEntry source = table.Require("source");
  const v1::Language language = strategy.language = workload.language;
  if (strategy.variant) strategy.variants = ReadVariants(source, language, files);
  strategy.source = strategy.variant
                        ? strategy.variants[0]
                        : OrThrow(At(source.where(), InlineIncludes(files, source.String(),
                                                                    Repeats::kKept, language)));
  if (language != v1::LANGUAGE_CUDA && source.String().ends_with(".cu") &&
      absl::StrContains(strategy.source, "__global__") &&
      !absl::StrContains(strategy.source, "kernel void")) {
    source.Refuse(source.String(),
                  " is CUDA; write language = \"cuda\" at the top of the manifest");
  }
  if (const std::optional<TomlEntry> options = table.Find("options")) {
    strategy.options = options->String();
    OrThrow(At(options->where(), CheckBuildOptions(strategy.options, language)));
  }
  ReadOwnBuffers(table.Find("scratch"), v1::BUFFER_ROLE_SCRATCH, names, workload, strategy);
  ReadOwnBuffers(table.Find("prepared"), v1::BUFFER_ROLE_PREPARED, names, workload, strategy);
  if (const std::optional<TomlEntry> prepare = table.Find("prepare")) {
    if (strategy.prepared.empty())
      prepare->Refuse("there is no [strategies.prepared.NAME] to fill");
    for (const TomlEntry& item : prepare->Items()) {
      strategy.prepare.push_back(ReadLaunch(item, names, workload, strategy));
      RequireOnlyConstants(item, strategy.prepare.back(), workload);
    }
  }
  CheckPreparedAreFilled(strategy);
  const TomlEntry launches = table.Require("launches");
  const std::vector<TomlEntry> items = launches.Items();
  if (items.empty()) launches.Refuse("there must be at least one launch");
  for (const TomlEntry& item : items) {
    strategy.launches.push_back(ReadLaunch(item, names, workload, strategy));
  }
  strategy.key = KeyOf(strategy, workload);
  return strategy;
}

}  // namespace

Strategy ReadStrategy(const TomlEntry& table, const Workload& workload, Files& files) {
  table.ExpectKeys({"name", "source", "options", "constraints", "params", "scratch", "launches",
                    "prepared", "prepare", "variant", "target"});
  Strategy strategy{.name = ReadName(table)};
  if (const std::optional<TomlEntry> target = table.Find("target")) {
    strategy.target = ReadTarget(*target, workload.language);
  }
  std::vector<std::string> names = FixedNames(workload.default_sizes);
  if (const std::optional<TomlEntry> params = table.Find("params")) {
    const std::vector<std::string> fixed_names = names;
    for (const TomlEntry& member : params->Members(kMaxParameters)) {
      if (member.key() == "constraints") {
        member.Refuse("constraints must come before the header [strategies.params]");
      }
      if (Has(NamesOf(workload.scalars), member.key()))
        member.Refuse(member.key() + " is already a scalar's name");
      strategy.parameters.push_back(ReadParameter(member, fixed_names));
      names.push_back(member.key());
    }
  }
  if (const std::optional<TomlEntry> constraints = table.Find("constraints")) {
    strategy.constraints = constraints->ParseEach(names);
  }
  if ((strategy.variant = table.ParseIfPresent("variant", names))) {
    const std::vector<int> slots = strategy.variant->expression.Slots();
    if (!slots.empty() && slots[0] < std::ssize(names) - std::ssize(strategy.parameters)) {
      throw strategy.variant->Error("may use only the parameters");
    }
  }
  strategy = ReadKernels(std::move(strategy), table, names, workload, files);
  size_t earlier_bytes = 0;
  for (const Strategy& earlier : workload.strategies) earlier_bytes += SourceBytes(earlier);
  if (!strategy.variant && earlier_bytes + strategy.source.size() > kMaxSourcesBytes / 2) {
    // The shorter text means the same to a compiler, so the key is not recomputed.
    const std::string path = table.Require("source").String();
    absl::StatusOr<std::string> shorter =
        InlineIncludes(files, path, Repeats::kDropped, workload.language);
    if (shorter.ok() && shorter->size() < strategy.source.size())
      strategy.source = *std::move(shorter);
  }
  if (earlier_bytes + SourceBytes(strategy) > kMaxSourcesBytes) RefuseLargeSources(table);
  return strategy;
}

Strategy ReadReference(const TomlEntry& table, const Workload& workload, Files& files) {
  if (const std::optional<TomlEntry> target = table.Find("target")) {
    target->Refuse("the reference must build on every device, so only a strategy has a target");
  }
  table.ExpectKeys({"source", "options", "scratch", "launches"});
  return ReadKernels({.name = "reference"}, table, FixedNames(workload.default_sizes), workload,
                     files);
}

std::string ReadName(const TomlEntry& table) {
  const TomlEntry entry = table.Require("name");
  CheckName(entry, entry.String());
  return entry.String();
}

}  // namespace hone
