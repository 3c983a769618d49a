#include "client/cli/parser.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "core/base/spelling.h"
#include "core/objective/objective.h"

namespace hone::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitBadInput = 2;

}  // namespace

Parser::Parser() {
  app_.set_version_flag("--version", HONE_VERSION);
  app_.require_subcommand(0, 1);
  app_.footer(
      "State lives in $HONE_HOME [~/.local/state/hone]. The daemon starts when needed,\n"
      "unless $HONE_ADDRESS names another.");
}

CLI::App& Parser::Add(const char* name, const char* description, const Command& command) {
  names_.emplace_back(name);
  CLI::App& sub = *app_.add_subcommand(name, description);
  sub.callback([this, command] { command_ = command; });
  sub.add_flag("--json", arguments_.json, "Print one Protobuf JSON document");
  return sub;
}

void Parser::AddWorkloadOptions(CLI::App& sub) {
  sub.add_option(
         "WORKLOAD", arguments_.workload,
         "A built-in or registered name, a manifest, a T1 file, or a folder with workload.toml")
      ->required();
  sub.add_option("--size", arguments_.sizes, "Override a size: --size n=2**20")
      ->type_name("NAME=VALUE")
      ->delimiter(',')
      ->allow_extra_args(false);
  sub.add_option("--device", arguments_.device, "An index, gpu, cpu, or part of a name");
  AddDialectOption(sub);
}

void Parser::AddForceOption(CLI::App& command) {
  command.add_flag("--force", arguments_.force,
                   "Replace a file that is not an earlier output of this kind");
}

void Parser::AddDialectOption(CLI::App& sub) {
  sub.add_option("--dialect", arguments_.dialect, "Read a T1 file as Kernel Tuner or KTT does")
      ->check(CLI::IsMember({"kt", "ktt"}));
}

void Parser::AddObjectiveOption(CLI::App& sub, const char* description) {
  sub.add_option("--objective", arguments_.objective,
                 absl::StrCat(description, " [", arguments_.objective, "]"))
      ->check(CLI::IsMember(ObjectivesByName()));
}

CLI::App& Parser::AddStudyCommand(const char* name, const char* description,
                                  const Command& command) {
  CLI::App& sub = Add(name, description, command);
  AddWorkloadOptions(sub);
  sub.add_flag("--warm", arguments_.warm, "The study whose samples do not flush the caches");
  AddObjectiveOption(sub, "What to rank candidates by");
  return sub;
}

void Parser::AddSearchOptions(CLI::App& sub) {
  sub.add_option("--search", arguments_.search, "How to pick candidates [model]")
      ->check(CLI::IsMember({"model", "random", "exhaustive"}));
  sub.add_option("--seed", arguments_.seed, "Seeds all random choices")
      ->check([](const std::string& text) {
        uint64_t seed = 0;
        return absl::SimpleAtoi(text, &seed) ? "" : "must be a whole number from 0 to 2**64 - 1";
      });
}

int Parser::Run(int argc, char** argv) {
  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names_, argv[1]) == 0) {
    PrintNotice(absl::StrCat("unknown command \"", argv[1], "\"", Suggestion(argv[1], names_)));
    return kExitBadInput;
  }
  try {
    app_.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app_.exit(error) == 0 ? 0 : kExitBadInput;
  }
  if (command_ == nullptr) {
    std::cerr << app_.help();
    return kExitBadInput;
  }
  const absl::Status status = command_(arguments_);
  if (status.ok()) return 0;
  PrintNotice(std::string(status.message()));
  const bool bad_input =
      absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsOutOfRange(status);
  return bad_input ? kExitBadInput : kExitFailure;
}

}  // namespace hone::cli
