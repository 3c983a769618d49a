// The options of the commands on studies, jobs and workloads.

#include <limits>

#include "client/cli/parser.h"

namespace hone::cli {

void AddStudyCommands(Parser& parser) {
  Arguments& arguments = parser.arguments();
  CLI::App& tune = parser.AddStudyCommand("tune", "Find the fastest correct candidate", Tune);
  tune.add_option("--budget", arguments.budget, "How long to search [30s; no limit with --trials]");
  tune.add_option("--trials", arguments.trials, "The most new candidates to try")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()));
  tune.add_option("--timeout", arguments.timeout, "How long one build or launch may take [10s]");
  tune.add_flag("--no-early-stop", arguments.no_early_stop,
                "Search on even when more trials are unlikely to pay");
  tune.add_flag("--retry-failed", arguments.retry_failed, "Try the failed candidates again");
  tune.add_option("--reference", arguments.reference,
                  "For a workload without a reference, the candidate whose output is right")
      ->type_name("default|NAME=VALUE,...");
  tune.add_flag("--detach", arguments.detach, "Queue the job and return at once");
  tune.add_option("--sweep", arguments.sweeps, "Tune at each of several sizes: --sweep n=512,1024")
      ->type_name("NAME=LIST")
      ->allow_extra_args(false);
  tune.add_option("--history", arguments.history, "Results from elsewhere to start from: CSV or T4")
      ->type_name("FILE")
      ->allow_extra_args(false);
  parser.AddSearchOptions(tune);
  CLI::App& best = parser.AddStudyCommand("best", "Show the best known candidate, at once", Best);
  best.add_flag("--no-tune", arguments.no_tune, "Only look: queue no background job");
  best.add_flag("--watch", arguments.watch, "Stay, and show each new answer");
  parser.AddStudyCommand("trials", "Show the leaderboard and the failures", Trials)
      .add_flag("--all", arguments.all, "Show every trial, and failures' details in full");
  CLI::App& profile =
      parser.AddStudyCommand("profile", "Explain the best candidate's time", Profile);
  profile.add_option("--trial", arguments.trial, "Explain this one from `hone trials` instead");
  profile.add_option("--versus", arguments.versus, "Compare it with this trial");
  profile.add_flag("--refresh", arguments.refresh,
                   "Measure again what is stored, the device's peaks too");
  CLI::App& report = parser.AddStudyCommand("report", "Write the study as one HTML page", Report);
  report.add_option("--out", arguments.out, "Where to write; - for standard output [NAME.html]")
      ->type_name("FILE")
      ->excludes("--json");
  parser.AddForceOption(report);
  parser.AddStudyCommand("history", "Show what won when, and on what evidence", History);
}

void AddJobCommands(Parser& parser) {
  Arguments& arguments = parser.arguments();
  parser.Add("jobs", "List the running and queued jobs", Jobs)
      .add_flag("--all", arguments.all, "Add those that ended last");
  CLI::App& cancel = parser.Add("cancel", "Stop jobs; what they measured is kept", Cancel);
  cancel.add_option("JOB", arguments.jobs, "A number from `hone jobs`");
  cancel.add_flag("--all", arguments.all, "Stop every job");
}

void AddWorkloadCommands(Parser& parser) {
  Arguments& arguments = parser.arguments();
  parser.AddWorkloadOptions(
      parser.Add("check", "Validate a workload and count its candidates", Check));
  parser.Add("devices", "List the OpenCL devices", Devices);
  parser.Add("workloads", "List the built-in and registered workloads", Workloads);
  parser.Add("forget", "Delete a name's registrations; its trials stay", Forget)
      .add_option("NAME", arguments.workload, "From `hone workloads`")
      ->required();
  parser.Add("init", "Write a working example to start from", Init)
      .add_option("FOLDER", arguments.folder, "Where to write it [row_sums]");
}

}  // namespace hone::cli
