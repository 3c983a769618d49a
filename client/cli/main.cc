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
    tune.add_flag("--detach", arguments_.detach, "Queue the job and return at once");
    tune.add_option("--sweep", arguments_.sweeps,
                    "Tune at each of several sizes: --sweep n=512,1024")
        ->type_name("NAME=LIST")
        ->allow_extra_args(false);
    AddSearchOptions(tune);
    CLI::App& best = AddStudyCommand("best", "Show the best known candidate, at once", Best);
    best.add_flag("--no-tune", arguments_.no_tune, "Only look: queue no background job");
    best.add_flag("--watch", arguments_.watch, "Stay, and show each new answer");
    AddStudyCommand("trials", "Show the leaderboard and the failures", Trials)
        .add_flag("--all", arguments_.all, "Show every trial, and failures' details in full");
    CLI::App& profile = AddStudyCommand("profile", "Explain the best candidate's time", Profile);
    profile.add_option("--trial", arguments_.trial, "Explain this one from `hone trials` instead");
    profile.add_option("--versus", arguments_.versus, "Compare it with this trial");
    profile.add_flag("--refresh", arguments_.refresh,
                     "Measure again what is stored, the device's peaks too");
    CLI::App& report = AddStudyCommand("report", "Write the study as one HTML page", Report);
    report.add_option("--out", arguments_.out, "Where to write; - for standard output [NAME.html]")
        ->type_name("FILE")
        ->excludes("--json");
    AddStudyCommand("history", "Show what won when, and on what evidence", History);
    AddJobCommands();
    AddShippingCommands();
    AddWorkloadOptions(Add("check", "Validate a workload and count its candidates", Check));
    Add("devices", "List the OpenCL devices", Devices);
    Add("workloads", "List the built-in and registered workloads", Workloads);
    Add("forget", "Delete a name's registrations; its trials stay", Forget)
        .add_option("NAME", arguments_.workload, "From `hone workloads`")
        ->required();
    Add("init", "Write a working example to start from", Init)
        .add_option("FOLDER", arguments_.folder, "Where to write it [row_sums]");
    AddReplay();
    Add("start", "Start the daemon, unless it runs", Start);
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
    sub.add_option("--objective", arguments_.objective, "What to rank candidates by [time]")
        ->check(CLI::IsMember({"time", "end-to-end", "energy"}));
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

  void AddJobCommands() {
    Add("jobs", "List the running and queued jobs", Jobs)
        .add_flag("--all", arguments_.all, "Add those that ended last");
    CLI::App& cancel = Add("cancel", "Stop jobs; what they measured is kept", Cancel);
    cancel.add_option("JOB", arguments_.jobs, "A number from `hone jobs`");
    cancel.add_flag("--all", arguments_.all, "Stop every job");
  }

  void AddShippingCommands() {
    AddStudyCommand("pin", "Fix a study's answer, so that no job changes it", Pin)
        .add_option("--trial", arguments_.trial,
                    "A number from `hone trials` [the current answer]");
    AddStudyCommand("unpin", "Remove a study's pin", Unpin);
    CLI::App& out = Add("export", "Write the results as an archive, or as a C header", Export);
    out.add_option("FILE", arguments_.file, "Where to write [standard output]");
    out.add_option("--workload", arguments_.workloads, "Only this workload; repeatable")
        ->allow_extra_args(false);
    CLI::Option* header =
        out.add_flag("--header", arguments_.header, "Write the winners as a C header");
    out.add_option("--prefix", arguments_.prefix, "Starts the header's names [hone]")
        ->needs(header);
    Add("import", "Add the results in an archive", Import)
        .add_option("FILE", arguments_.file, "What `hone export` wrote; - for standard input")
        ->required();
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
