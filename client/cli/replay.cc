// hone replay.

#include "core/search/replay.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "core/base/text.h"
#include "core/range/range_replay.h"
#include "core/range/range_search.h"
#include "core/search/recorded_history.h"
#include "hone/v1/replay.pb.h"

namespace hone::cli {
namespace {

// Requires at least one run.
std::string ReplayText(const v1::ReplayReport& report) {
  const int length = report.runs(0).rows_size();
  std::vector<int> milestones;
  for (int decade = 1; decade <= length / 10; decade *= 10) {
    for (const int milestone : {10 * decade, 25 * decade, 50 * decade}) {
      if (milestone < length) milestones.push_back(milestone);
    }
  }
  milestones.push_back(length);
  std::vector<Row> rows = {{"trials", "mean", "worst", "best"}};
  for (const int milestone : milestones) {
    double total = 0;
    std::vector<double> fractions;
    for (const v1::ReplayRun& run : report.runs()) {
      total +=
          fractions.emplace_back(run.fraction_of_optimum(std::min(milestone, run.rows_size()) - 1));
    }
    const auto text = [](double fraction) { return absl::StrFormat("%.3f", fraction); };
    rows.push_back({Count(milestone), text(total / report.runs_size()),
                    text(std::ranges::min(fractions)), text(std::ranges::max(fractions))});
  }
  return absl::StrCat("The fraction of the optimum reached, over ",
                      Count(report.runs_size(), "seed"), "\n", Table(rows));
}

absl::StatusOr<RecordedTable> LoadTable(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxRecordedBytes));
  return ParseRecordedTable(path, text);
}

std::string RangeReplayText(const v1::ReplayReport& report, const RecordedTable& table) {
  const size_t size_count = table.sizes[0].size();
  std::string text;
  for (const v1::ReplayRun& run : report.runs()) {
    std::vector<Row> rows = {{"chosen at", "member"}};
    for (const int column : run.portfolio()) {
      rows.push_back({Count(std::ranges::count(run.choices(), column), "size"),
                      table.headings[size_count + column]});
    }
    absl::StrAppend(&text, text.empty() ? "" : "\n", "Seed ", run.seed(), ", from ",
                    Count(run.cell_count(), "cell"), "\n", Table(rows));
  }
  return text;
}

absl::Status ReplayTable(const Command& command, const std::string& table_path,
                         const std::string& ask_path, int cell_limit, int keep, uint64_t first_seed,
                         int seeds) {
  HONE_ASSIGN_OR_RETURN(const RecordedTable table, LoadTable(table_path));
  HONE_ASSIGN_OR_RETURN(const RecordedTable asked, LoadTable(ask_path));
  v1::ReplayReport report;
  for (int k = 0; k < seeds; ++k) {
    HONE_ASSIGN_OR_RETURN(*report.add_runs(),
                          At(table_path + " and " + ask_path,
                             ReplayRange(table, asked, cell_limit, keep, first_seed + k)));
  }
  return command.Show(report, RangeReplayText(report, table));
}

}  // namespace

absl::Status ReplayCommand(Command& command) {
  std::string space;
  std::vector<std::string> history;
  std::optional<std::string> ask;
  std::optional<int> keep;
  std::optional<int> trials;
  int seeds = 10;
  int in_flight = 1;
  const CLI::Range up_to_a_million(1, 1'000'000);
  command
      .add_option("SPACE", space,
                  "A CSV or T4 file with a row for each candidate, or with --ask for each size")
      ->required();
  command.add_option("--history", history, "A related study to start from, as CSV or T4")
      ->allow_extra_args(false);
  command.add_option("--trials", trials, "Trials in each run [100], or with --ask cells [4000]")
      ->check(up_to_a_million);
  command.add_option("--seeds", seeds, "Runs, with seeds from --seed on [10]")
      ->check(up_to_a_million);
  command.add_option("--in-flight", in_flight, "Proposals awaiting results [1]")
      ->check(up_to_a_million);
  SearcherOptions searcher;
  searcher.AddAll(command);
  command
      .add_option("--ask", ask, "Search a range instead, and choose for the sizes in this table")
      ->type_name("FILE")
      ->excludes("--history", "--in-flight", "--search");
  AddKeepOption(command, keep);
  command.get_option("--keep")->needs("--ask");
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  if (ask) {
    return ReplayTable(command, space, *ask, trials.value_or(4000), keep.value_or(kDefaultKeep),
                       searcher.seed.value_or(0), seeds);
  }

  HONE_ASSIGN_OR_RETURN(const RecordedSpace recorded, LoadRecorded(space));
  SearchOptions options;
  if (searcher.method == "random") options.method = SearchMethod::kRandom;
  if (searcher.method == "exhaustive") options.method = SearchMethod::kExhaustive;
  for (const std::string& path : history) {
    HONE_ASSIGN_OR_RETURN(const RecordedSpace other, LoadRecorded(path));
    options.history.push_back(AdaptHistory(ToPastStudy(other), recorded.spaces));
    if (options.history.back().empty()) {
      PrintNotice(path + " is not used: its strategies and parameters are not this space's");
    }
  }
  v1::ReplayReport report;
  for (int k = 0; k < seeds; ++k) {
    options.seed = searcher.seed.value_or(0) + k;
    HONE_ASSIGN_OR_RETURN(const ReplayRun run,
                          Replay(recorded, options, trials.value_or(100), in_flight));
    v1::ReplayRun& message = *report.add_runs();
    message.set_seed(options.seed);
    message.mutable_rows()->Assign(run.rows.begin(), run.rows.end());
    message.mutable_fraction_of_optimum()->Assign(run.fraction_of_optimum.begin(),
                                                  run.fraction_of_optimum.end());
    if (run.converged_after) message.set_converged_after(*run.converged_after);
  }
  return command.Show(report, ReplayText(report));
}

}  // namespace hone::cli
