#include "client/cli/command.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "core/base/spelling.h"

namespace hone::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitBadInput = 2;

// Returns an exit status if there is no command to run, as after --help or a bad argument.
std::optional<int> ParseProgram(CLI::App& program, std::span<char*> arguments) {
  try {
    program.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : kExitBadInput;
  }
  if (!program.get_subcommands().empty()) return std::nullopt;
  std::cerr << program.help();
  return kExitBadInput;
}

}  // namespace

Command::Command(const Definition& definition, CLI::App& program)
    : CLI::App(definition.description, definition.name, &program), function_(definition.function) {
  add_flag("--json", json_, "Print one Protobuf JSON document");
}

int Command::Main(std::span<const Definition> commands, std::span<char*> arguments) {
  CLI::App program("Hone finds the fastest correct way to run an OpenCL workload.", "hone");
  program.set_version_flag("--version", HONE_VERSION);
  program.require_subcommand(0, 1);
  program.footer(
      "State lives in $HONE_HOME [~/.local/state/hone]. The daemon starts when needed,\n"
      "unless $HONE_ADDRESS names another.");
  std::vector<std::string> names;
  for (const Definition& definition : commands) {
    program.add_subcommand(CLI::App_p(new Command(definition, program)));
    names.emplace_back(definition.name);
  }

  const std::vector<std::string> words(arguments.begin() + 1, arguments.end());
  const auto name = std::ranges::find_first_of(words, names);
  if (name != words.begin() && !words[0].starts_with('-')) {
    PrintNotice(absl::StrCat("unknown command \"", words[0], "\"", Suggestion(words[0], names)));
    return kExitBadInput;
  }
  if (name == words.end()) return ParseProgram(program, arguments).value_or(kExitBadInput);

  auto& command = static_cast<Command&>(*program.get_subcommand(*name));
  command.arguments_ = arguments;
  const absl::Status status = command.function_(command);
  if (status.ok()) return 0;
  PrintNotice(std::string(status.message()));
  const bool bad_input =
      absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsOutOfRange(status);
  return bad_input ? kExitBadInput : kExitFailure;
}

absl::Status Command::ReadArguments() {
  if (arguments_.empty()) return absl::CancelledError("only the options were asked for");
  if (const std::optional<int> exit_status = ParseProgram(*get_parent(), arguments_)) {
    std::exit(*exit_status);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  }
  return absl::OkStatus();
}

absl::Status Command::Show(const google::protobuf::Message& result, const std::string& text) const {
  return json_ ? PrintJson(result) : Print(text);
}

absl::Status Command::Show(const std::string& text) const { return Print(json_ ? "{}\n" : text); }

const CLI::App& Command::DeclareOtherCommands() {
  for (CLI::App* const sibling : get_parent()->get_subcommands({})) {
    auto& other = static_cast<Command&>(*sibling);
    if (&other != this) other.function_(other).IgnoreError();
  }
  return *get_parent();
}

}  // namespace hone::cli
