// The options of the commands that move results in and out.

#include "client/cli/parser.h"

namespace hone::cli {

void AddShippingCommands(Parser& parser) {
  Arguments& arguments = parser.arguments();
  parser.AddStudyCommand("pin", "Fix a study's answer, so that no job changes it", Pin)
      .add_option("--trial", arguments.trial, "A number from `hone trials` [the current answer]");
  parser.AddStudyCommand("unpin", "Remove a study's pin", Unpin);
  CLI::App& out = parser.Add("export", "Write the results as an archive, or as a C header", Export);
  out.add_option("FILE", arguments.file, "Where to write [standard output]");
  out.add_option("--workload", arguments.workloads, "Only this workload; repeatable")
      ->allow_extra_args(false);
  CLI::Option* header =
      out.add_flag("--header", arguments.header, "Write the winners as a C header");
  out.add_option("--prefix", arguments.prefix, "Starts the header's names [hone]")->needs(header);
  parser.Add("import", "Add the results in an archive", Import)
      .add_option("FILE", arguments.file, "What `hone export` wrote; - for standard input")
      ->required();
}

void AddReplayCommand(Parser& parser) {
  Arguments& arguments = parser.arguments();
  constexpr int kMost = 1'000'000;
  CLI::App& replay = parser.Add("replay", "Run the searcher on recorded timings", Replay);
  replay.add_option("SPACE", arguments.space, "A CSV file with a row for each candidate")
      ->required();
  replay.add_option("--history", arguments.history, "A related study to start from, as CSV")
      ->allow_extra_args(false);
  replay.add_option("--trials", arguments.trials, "Trials in each run [100]")
      ->check(CLI::Range(1, kMost));
  replay.add_option("--seeds", arguments.seeds, "Runs, with seeds from --seed on [10]")
      ->check(CLI::Range(1, kMost));
  replay.add_option("--in-flight", arguments.in_flight, "Proposals awaiting results [1]")
      ->check(CLI::Range(1, kMost));
  parser.AddSearchOptions(replay);
}

}  // namespace hone::cli
