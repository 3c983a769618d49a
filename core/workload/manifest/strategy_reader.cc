#include "core/workload/manifest/strategy_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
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

absl::StatusOr<ParameterSpec> ReadParameter(const TomlEntry& entry,
                                            const std::vector<std::string>& fixed_names) {
  HONE_RETURN_IF_ERROR(CheckIdentifier(entry));
  if (Has(fixed_names, entry.key())) return entry.Error(entry.key() + " is already a size's name");
  ParameterSpec parameter{.name = entry.key(), .where = entry.where()};
  if (entry.is_string()) {
    HONE_ASSIGN_OR_RETURN(parameter.values, entry.Parse(fixed_names));
    return parameter;
  }
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, entry.Items(expr::kMaxListLength));
  if (items.empty()) return entry.Error(entry.key() + " has no values");
  expr::List values;
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(values.emplace_back(), item.Literal());
  }
  parameter.values = std::move(values);
  return parameter;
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

absl::StatusOr<ArgumentSpec> ReadArgument(const TomlEntry& entry, const VisibleNames& visible) {
  const char* const forms = "an argument is a buffer's name, local(bytes) or a type(expression)";
  if (!entry.is_string()) return entry.Error(absl::StrCat(forms, ", in quotes"));
  HONE_ASSIGN_OR_RETURN(std::string text, entry.String());
  absl::StripAsciiWhitespace(&text);
  if (Has(visible.buffers, text)) return ArgumentSpec{.buffer = text};

  const size_t open = text.find('(');
  if (open == std::string::npos || text.back() != ')') {
    if (expr::IsIdentifier(text) && !Has(visible.names, text)) {
      return entry.Error(
          absl::StrCat("unknown buffer \"", text, "\"", Suggestion(text, visible.buffers)));
    }
    return entry.Error(absl::StrCat(forms, "; did you mean \"int(", text, ")\"?"));
  }
  ArgumentSpec argument{.kind = ArgumentSpec::Kind::kLocal};
  const std::string head(absl::StripAsciiWhitespace(text.substr(0, open)));
  if (head != "local") {
    HONE_ASSIGN_OR_RETURN(const Element element, At(entry.where(), FindElement(head)));
    argument = {.kind = ArgumentSpec::Kind::kScalar, .type = element.type};
  }
  std::string value = text.substr(open + 1, text.size() - open - 2);
  if (const auto bits = LargeUnsignedAsLong(value);
      bits && argument.type == v1::ELEMENT_TYPE_ULONG) {
    argument.type = v1::ELEMENT_TYPE_LONG;
    value = *bits;
  }
  HONE_ASSIGN_OR_RETURN(argument.value, entry.ParseText(value, visible.names));
  return argument;
}

absl::StatusOr<LaunchSpec> ReadLaunch(const TomlEntry& table, const VisibleNames& visible) {
  HONE_RETURN_IF_ERROR(table.ExpectKeys({"kernel", "global", "local", "args"}));
  LaunchSpec launch;
  HONE_ASSIGN_OR_RETURN(const TomlEntry kernel, table.Require("kernel"));
  HONE_ASSIGN_OR_RETURN(launch.kernel, kernel.String());
  if (!expr::IsIdentifier(launch.kernel)) return kernel.Error("kernel must be a function's name");
  HONE_ASSIGN_OR_RETURN(const TomlEntry global, table.Require("global"));
  HONE_ASSIGN_OR_RETURN(launch.global, global.ParseEach(visible.names));
  if (launch.global.empty() || launch.global.size() > 3) {
    return global.Error("global must have one to three dimensions");
  }
  if (const std::optional<TomlEntry> local = table.Find("local")) {
    HONE_ASSIGN_OR_RETURN(launch.local, local->ParseEach(visible.names));
    if (launch.local.size() != launch.global.size()) {
      return local->Error("local must have as many dimensions as global");
    }
  }
  HONE_ASSIGN_OR_RETURN(const TomlEntry args, table.Require("args"));
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, args.Items(kMaxItems));
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(launch.arguments.emplace_back(), ReadArgument(item, visible));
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
absl::StatusOr<Strategy> ReadKernels(Strategy strategy, const TomlEntry& table,
                                     VisibleNames visible, Files& files) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry source, table.Require("source"));
  HONE_ASSIGN_OR_RETURN(const std::string path, source.String());
  HONE_ASSIGN_OR_RETURN(strategy.source, At(source.where(), InlineIncludes(files, path)));
  if (const std::optional<TomlEntry> options = table.Find("options")) {
    HONE_ASSIGN_OR_RETURN(strategy.options, options->String());
    HONE_RETURN_IF_ERROR(At(options->where(), CheckBuildOptions(strategy.options)));
  }
  if (const std::optional<TomlEntry> scratch = table.Find("scratch")) {
    HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> members, scratch->Members(kMaxItems));
    for (const TomlEntry& member : members) {
      HONE_RETURN_IF_ERROR(member.ExpectKeys({"type", "shape"}));
      if (Has(visible.buffers, member.key())) {
        return member.Error(member.key() + " is already a buffer's name");
      }
      HONE_ASSIGN_OR_RETURN(strategy.scratch.emplace_back(), ReadLayout(member, visible.names));
      strategy.scratch.back().role = v1::BUFFER_ROLE_SCRATCH;
      visible.buffers.push_back(member.key());
    }
  }
  HONE_ASSIGN_OR_RETURN(const TomlEntry launches, table.Require("launches"));
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, launches.Items(kMaxItems));
  if (items.empty()) return launches.Error("there must be at least one launch");
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(strategy.launches.emplace_back(), ReadLaunch(item, visible));
  }
  strategy.key = KeyOf(strategy);
  return strategy;
}

VisibleNames VisibleIn(const Workload& workload) {
  return {FixedNames(workload.default_sizes), NamesOf(workload.buffers)};
}

}  // namespace

absl::StatusOr<Strategy> ReadStrategy(const TomlEntry& table, const Workload& workload,
                                      Files& files) {
  HONE_RETURN_IF_ERROR(table.ExpectKeys(
      {"name", "source", "options", "constraints", "params", "scratch", "launches"}));
  Strategy strategy;
  HONE_ASSIGN_OR_RETURN(strategy.name, ReadName(table));
  VisibleNames visible = VisibleIn(workload);
  if (const std::optional<TomlEntry> params = table.Find("params")) {
    const std::vector<std::string> fixed_names = visible.names;
    HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> members, params->Members(kMaxParameters));
    for (const TomlEntry& member : members) {
      if (member.key() == "constraints") {
        return member.Error("constraints must come before the header [strategies.params]");
      }
      HONE_ASSIGN_OR_RETURN(strategy.parameters.emplace_back(), ReadParameter(member, fixed_names));
      visible.names.push_back(member.key());
    }
  }
  if (const std::optional<TomlEntry> constraints = table.Find("constraints")) {
    HONE_ASSIGN_OR_RETURN(strategy.constraints, constraints->ParseEach(visible.names));
  }
  HONE_ASSIGN_OR_RETURN(strategy,
                        ReadKernels(std::move(strategy), table, std::move(visible), files));
  size_t earlier_bytes = 0;
  for (const Strategy& earlier : workload.strategies) earlier_bytes += earlier.source.size();
  if (earlier_bytes + strategy.source.size() > kMaxSourcesBytes / 2) {
    // The shorter text means the same to a compiler, so the key is not recomputed.
    HONE_ASSIGN_OR_RETURN(const TomlEntry source, table.Require("source"));
    HONE_ASSIGN_OR_RETURN(const std::string path, source.String());
    absl::StatusOr<std::string> shorter = InlineIncludes(files, path, Repeats::kDropped);
    if (shorter.ok() && shorter->size() < strategy.source.size())
      strategy.source = *std::move(shorter);
  }
  if (earlier_bytes + strategy.source.size() > kMaxSourcesBytes) {
    return table.Error(
        absl::StrCat("the strategies' sources together are larger than the limit of ",
                     kMaxSourcesBytes >> 20, " MiB"));
  }
  return strategy;
}

absl::StatusOr<Strategy> ReadReference(const TomlEntry& table, const Workload& workload,
                                       Files& files) {
  HONE_RETURN_IF_ERROR(table.ExpectKeys({"source", "options", "scratch", "launches"}));
  return ReadKernels({.name = "reference"}, table, VisibleIn(workload), files);
}

absl::StatusOr<BufferSpec> ReadLayout(const TomlEntry& table,
                                      const std::vector<std::string>& names) {
  HONE_RETURN_IF_ERROR(CheckIdentifier(table));
  BufferSpec buffer{.name = table.key(), .where = table.where()};
  HONE_ASSIGN_OR_RETURN(const TomlEntry type, table.Require("type"));
  HONE_ASSIGN_OR_RETURN(const std::string type_name, type.String());
  HONE_ASSIGN_OR_RETURN(const Element element, At(type.where(), FindElement(type_name)));
  buffer.type = element.type;
  HONE_ASSIGN_OR_RETURN(const TomlEntry shape, table.Require("shape"));
  HONE_ASSIGN_OR_RETURN(buffer.shape, shape.ParseEach(names));
  return buffer;
}

absl::StatusOr<std::string> ReadName(const TomlEntry& table) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry entry, table.Require("name"));
  HONE_ASSIGN_OR_RETURN(std::string name, entry.String());
  const auto refused = [](char c) { return absl::ascii_iscntrl(c) || c == '/'; };
  if (name.empty() || name.size() > kMaxNameBytes || std::ranges::any_of(name, refused)) {
    return entry.Error(absl::StrCat("a name has 1 to ", kMaxNameBytes,
                                    " bytes, with no \"/\" and no control characters"));
  }
  return name;
}

absl::Status CheckIdentifier(const TomlEntry& entry) {
  if (entry.key().size() > kMaxNameBytes) {
    return entry.Error(absl::StrCat("a name has at most ", kMaxNameBytes, " bytes"));
  }
  if (expr::IsName(entry.key())) return absl::OkStatus();
  return entry.Error(absl::StrCat("\"", entry.key(),
                                  "\" cannot be a name: use letters, digits and ",
                                  "\"_\", with no digit first, and no keyword such as \"in\""));
}

}  // namespace hone
