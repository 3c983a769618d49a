// hone: the command line.

#include <CLI/CLI.hpp>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"
#include "daemon/expr/spelling.h"

namespace hone::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitBadInput = 2;

using Command = absl::Status (*)(const Arguments&);

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", HONE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("State lives in $HONE_HOME [~/.local/state/hone]. The daemon starts when needed.");

    CLI::App& tune = AddStudyCommand("tune", "Find the fastest correct candidate", Tune);
    tune.add_option("--budget", arguments_.budget,
                    "How long to search [30s; no limit with --trials]");
    tune.add_option("--trials", arguments_.trials, "The most new candidates to try")
        ->check(CLI::Range(0, std::numeric_limits<int>::max()));
    tune.add_option("--timeout", arguments_.timeout, "How long one build or launch may take [10s]");
    tune.add_flag("--no-early-stop", arguments_.no_early_stop,
                  "Search on even when more trials are unlikely to pay");
    tune.add_flag("--retry-failed", arguments_.retry_failed, "Try the failed candidates again");
    AddSearchOptions(tune);
    AddStudyCommand("best", "Show the best known candidate, at once", Best);
    AddStudyCommand("trials", "Show the leaderboard and the failures", Trials)
        .add_flag("--all", arguments_.all, "Show every trial, and failures' details in full");
    AddWorkloadOptions(Add("check", "Validate a workload and count its candidates", Check));
    Add("devices", "List the OpenCL devices", Devices);
    Add("workloads", "List the built-in and registered workloads", Workloads);
    Add("init", "Write a working example to start from", Init)
        .add_option("FOLDER", arguments_.folder, "Where to write it [row_sums]");
    AddReplay();
    Add("stop", "Stop the daemon", Stop);
  }

  int Run(int argc, char** argv) {
    if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names_, argv[1]) == 0) {
      PrintNotice(
          absl::StrCat("unknown command \"", argv[1], "\"", expr::Suggestion(argv[1], names_)));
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

 private:
  CLI::App& Add(const char* name, const char* description, Command command) {
    names_.emplace_back(name);
    CLI::App& sub = *app_.add_subcommand(name, description);
    sub.callback([this, command] { command_ = command; });
    sub.add_flag("--json", arguments_.json, "Print one Protobuf JSON document");
    return sub;
  }

  void AddWorkloadOptions(CLI::App& sub) {
    sub.add_option("WORKLOAD", arguments_.workload,
                   "A built-in or registered name, a manifest, or a folder with workload.toml")
        ->required();
    sub.add_option("--size", arguments_.sizes, "Override a size: --size n=2**20")
        ->type_name("NAME=VALUE")
        ->delimiter(',')
        ->allow_extra_args(false);
    sub.add_option("--device", arguments_.device, "An index, gpu, cpu, or part of a name");
  }

  CLI::App& AddStudyCommand(const char* name, const char* description, Command command) {
    CLI::App& sub = Add(name, description, command);
    AddWorkloadOptions(sub);
    sub.add_flag("--warm", arguments_.warm, "The study whose samples do not flush the caches");
    return sub;
  }

  void AddSearchOptions(CLI::App& sub) {
    sub.add_option("--search", arguments_.search, "How to pick candidates [model]")
        ->check(CLI::IsMember({"model", "random", "exhaustive"}));
    sub.add_option("--seed", arguments_.seed, "Seeds all random choices")
        ->check([](const std::string& text) {
          uint64_t seed = 0;
          return absl::SimpleAtoi(text, &seed) ? "" : "must be a whole number from 0 to 2**64 - 1";
        });
  }

  void AddReplay() {
    constexpr int kMost = 1'000'000;
    CLI::App& replay = Add("replay", "Run the searcher on recorded timings", Replay);
    replay.add_option("SPACE", arguments_.space, "A CSV file with a row for each candidate")
        ->required();
    replay.add_option("--history", arguments_.history, "A related study to start from, as CSV")
        ->allow_extra_args(false);
    replay.add_option("--trials", arguments_.trials, "Trials in each run [100]")
        ->check(CLI::Range(1, kMost));
    replay.add_option("--seeds", arguments_.seeds, "Runs, with seeds from --seed on [10]")
        ->check(CLI::Range(1, kMost));
    replay.add_option("--in-flight", arguments_.in_flight, "Proposals awaiting results [1]")
        ->check(CLI::Range(1, kMost));
    AddSearchOptions(replay);
  }

  CLI::App app_{"Hone finds the fastest correct way to run an OpenCL workload.", "hone"};
  std::vector<std::string> names_;
  Arguments arguments_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace hone::cli

int main(int argc, char** argv) { return hone::cli::Parser().Run(argc, argv); }
