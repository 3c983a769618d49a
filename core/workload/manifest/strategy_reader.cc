#include "core/workload/manifest/strategy_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/expr/lexer.h"
#include "core/workload/source/build_options.h"
#include "core/workload/source/inliner.h"

namespace hone {
namespace {

constexpr size_t kMaxNameBytes = 100;
constexpr size_t kMaxSourcesBytes = 16 << 20;

// The names that a strategy's expressions and arguments may use.
struct VisibleNames {
  std::vector<std::string> names;
  std::vector<std::string> buffers;
};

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

// Expressions cannot hold 2^63 or more. For such a literal, returns an expression for the long that
// has the same bits.
std::optional<std::string> LargeUnsignedAsLong(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  uint64_t number = 0;
  const bool parsed = absl::ConsumePrefix(&text, "0x") || absl::ConsumePrefix(&text, "0X")
                          ? absl::SimpleHexAtoi(text, &number)
                          : absl::SimpleAtoi(text, &number);
  if (!parsed || std::in_range<int64_t>(number)) return std::nullopt;
  return absl::StrCat("-1 - ", ~number);
}

ArgumentSpec ReadArgument(const TomlEntry& entry, const VisibleNames& visible) {
  const char* const forms = "an argument is a buffer's name, local(bytes) or a type(expression)";
  if (!entry.is_string()) entry.Refuse(forms, ", in quotes");
  std::string text = entry.String();
  absl::StripAsciiWhitespace(&text);
  if (Has(visible.buffers, text)) return ArgumentSpec{.buffer = text};

  const size_t open = text.find('(');
  if (open == std::string::npos || text.back() != ')') {
    if (expr::IsIdentifier(text) && !Has(visible.names, text)) {
      entry.Refuse("unknown buffer \"", text, "\"", Suggestion(text, visible.buffers));
    }
    entry.Refuse(forms, "; did you mean \"int(", text, ")\"?");
  }
  ArgumentSpec argument{.kind = ArgumentSpec::Kind::kLocal};
  const std::string head(absl::StripAsciiWhitespace(text.substr(0, open)));
  if (head != "local") {
    const Element element = OrThrow(At(entry.where(), FindElement(head)));
    argument = {.kind = ArgumentSpec::Kind::kScalar, .type = element.type};
  }
  std::string value = text.substr(open + 1, text.size() - open - 2);
  if (const auto bits = LargeUnsignedAsLong(value);
      bits && argument.type == v1::ELEMENT_TYPE_ULONG) {
    argument.type = v1::ELEMENT_TYPE_LONG;
    value = *bits;
  }
  argument.value = entry.ParseText(value, visible.names);
  return argument;
}

LaunchSpec ReadLaunch(const TomlEntry& table, const VisibleNames& visible) {
  table.ExpectKeys({"kernel", "global", "local", "args"});
  LaunchSpec launch;
  const TomlEntry kernel = table.Require("kernel");
  launch.kernel = kernel.String();
  if (!expr::IsIdentifier(launch.kernel)) kernel.Refuse("kernel must be a function's name");
  const TomlEntry global = table.Require("global");
  launch.global = global.ParseEach(visible.names);
  if (launch.global.empty() || launch.global.size() > 3) {
    global.Refuse("global must have one to three dimensions");
  }
  if (const std::optional<TomlEntry> local = table.Find("local")) {
    launch.local = local->ParseEach(visible.names);
    if (launch.local.size() != launch.global.size()) {
      local->Refuse("local must have as many dimensions as global");
    }
  }
  for (const TomlEntry& item : table.Require("args").Items()) {
    launch.arguments.push_back(ReadArgument(item, visible));
  }
  return launch;
}

// The key leaves out the value lists and the constraints, so that editing those retires no trial.
std::string KeyOf(const Strategy& strategy) {
  Digester digester;
  const auto add = [&](const std::vector<Formula>& formulas) {
    digester.Add(formulas.size());
    for (const Formula& formula : formulas) digester.Add(formula.expression.text());
  };
  digester.Add(strategy.name, strategy.source, strategy.options, strategy.scratch.size());
  for (const BufferSpec& buffer : strategy.scratch) {
    digester.Add(buffer.name, buffer.type);
    add(buffer.shape);
  }
  for (const LaunchSpec& launch : strategy.launches) {
    digester.Add(launch.kernel, launch.arguments.size());
    add(launch.global);
    add(launch.local);
    for (const ArgumentSpec& argument : launch.arguments) {
      digester.Add(argument.buffer, argument.type, argument.value.expression.text());
    }
  }
  return digester.Finish();
}

// Reads the source, options, scratch and launches of a strategy that has its name and parameters.
Strategy ReadKernels(Strategy strategy, const TomlEntry& table, VisibleNames visible,
                     Files& files) {
  const TomlEntry source = table.Require("source");
  strategy.source = OrThrow(At(source.where(), InlineIncludes(files, source.String())));
  if (const std::optional<TomlEntry> options = table.Find("options")) {
    strategy.options = options->String();
    OrThrow(At(options->where(), CheckBuildOptions(strategy.options)));
  }
  if (const std::optional<TomlEntry> scratch = table.Find("scratch")) {
    for (const TomlEntry& member : scratch->Members()) {
      member.ExpectKeys({"type", "shape"});
      if (Has(visible.buffers, member.key())) {
        member.Refuse(member.key() + " is already a buffer's name");
      }
      strategy.scratch.push_back(ReadLayout(member, visible.names));
      strategy.scratch.back().role = v1::BUFFER_ROLE_SCRATCH;
      visible.buffers.push_back(member.key());
    }
  }
  const TomlEntry launches = table.Require("launches");
  const std::vector<TomlEntry> items = launches.Items();
  if (items.empty()) launches.Refuse("there must be at least one launch");
  for (const TomlEntry& item : items) strategy.launches.push_back(ReadLaunch(item, visible));
  strategy.key = KeyOf(strategy);
  return strategy;
}

VisibleNames VisibleIn(const Workload& workload) {
  return {FixedNames(workload.default_sizes), NamesOf(workload.buffers)};
}

}  // namespace

Strategy ReadStrategy(const TomlEntry& table, const Workload& workload, Files& files) {
  table.ExpectKeys({"name", "source", "options", "constraints", "params", "scratch", "launches"});
  Strategy strategy{.name = ReadName(table)};
  VisibleNames visible = VisibleIn(workload);
  if (const std::optional<TomlEntry> params = table.Find("params")) {
    const std::vector<std::string> fixed_names = visible.names;
    for (const TomlEntry& member : params->Members(kMaxParameters)) {
      if (member.key() == "constraints") {
        member.Refuse("constraints must come before the header [strategies.params]");
      }
      strategy.parameters.push_back(ReadParameter(member, fixed_names));
      visible.names.push_back(member.key());
    }
  }
  if (const std::optional<TomlEntry> constraints = table.Find("constraints")) {
    strategy.constraints = constraints->ParseEach(visible.names);
  }
  strategy = ReadKernels(std::move(strategy), table, std::move(visible), files);
  size_t earlier_bytes = 0;
  for (const Strategy& earlier : workload.strategies) earlier_bytes += earlier.source.size();
  if (earlier_bytes + strategy.source.size() > kMaxSourcesBytes / 2) {
    // The shorter text means the same to a compiler, so the key is not recomputed.
    const std::string path = table.Require("source").String();
    absl::StatusOr<std::string> shorter = InlineIncludes(files, path, Repeats::kDropped);
    if (shorter.ok() && shorter->size() < strategy.source.size())
      strategy.source = *std::move(shorter);
  }
  if (earlier_bytes + strategy.source.size() > kMaxSourcesBytes) {
    table.Refuse("the strategies' sources together are larger than the limit of ",
                 kMaxSourcesBytes >> 20, " MiB");
  }
  return strategy;
}

Strategy ReadReference(const TomlEntry& table, const Workload& workload, Files& files) {
  table.ExpectKeys({"source", "options", "scratch", "launches"});
  return ReadKernels({.name = "reference"}, table, VisibleIn(workload), files);
}

BufferSpec ReadLayout(const TomlEntry& table, const std::vector<std::string>& names) {
  CheckIdentifier(table);
  BufferSpec buffer{.name = table.key(), .where = table.where()};
  const TomlEntry type = table.Require("type");
  buffer.type = OrThrow(At(type.where(), FindElement(type.String()))).type;
  buffer.shape = table.Require("shape").ParseEach(names);
  return buffer;
}

std::string ReadName(const TomlEntry& table) {
  const TomlEntry entry = table.Require("name");
  std::string name = entry.String();
  const auto refused = [](char c) { return absl::ascii_iscntrl(c) || c == '/'; };
  if (name.empty() || name.size() > kMaxNameBytes || std::ranges::any_of(name, refused)) {
    entry.Refuse("a name has 1 to ", kMaxNameBytes,
                 " bytes, with no \"/\" and no control characters");
  }
  return name;
}

void CheckIdentifier(const TomlEntry& entry) {
  if (entry.key().size() > kMaxNameBytes) {
    entry.Refuse("a name has at most ", kMaxNameBytes, " bytes");
  }
  if (expr::IsName(entry.key())) return;
  entry.Refuse("\"", entry.key(), "\" cannot be a name: use letters, digits and ",
               "\"_\", with no digit first, and no keyword such as \"in\"");
}

}  // namespace hone
