#include "core/search/replay.h"

#include "client/cli/commands.h"
#include "client/cli/exchange.h"
#include "client/cli/listings.h"
#include "client/cli/output.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/search/recorded_history.h"

namespace hone::cli {
namespace {

constexpr int kDefaultTrials = 100;

}  // namespace

absl::StatusOr<RecordedSpace> LoadRecorded(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(std::string bytes, ReadTextFile(path, kMaxRecordedBytes));
  return ParseRecordedSpace(path, std::move(bytes));
}

absl::Status Replay(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const RecordedSpace recorded, LoadRecorded(arguments.space));
  SearchOptions options;
  if (arguments.search == "random") options.method = SearchMethod::kRandom;
  if (arguments.search == "exhaustive") options.method = SearchMethod::kExhaustive;
  for (const std::string& path : arguments.history) {
    HONE_ASSIGN_OR_RETURN(const RecordedSpace other, LoadRecorded(path));
    options.history.push_back(AdaptHistory(ToPastStudy(other), recorded.spaces));
    if (options.history.back().empty()) {
      PrintNotice(path + " is not used: its strategies and parameters are not this space's");
    }
  }
  v1::ReplayReport report;
  for (int k = 0; k < arguments.seeds; ++k) {
    options.seed = arguments.seed.value_or(0) + k;
    HONE_ASSIGN_OR_RETURN(const ReplayRun run,
                          hone::Replay(recorded, options, arguments.trials.value_or(kDefaultTrials),
                                       arguments.in_flight));
    v1::ReplayRun& message = *report.add_runs();
    message.set_seed(options.seed);
    message.mutable_rows()->Assign(run.rows.begin(), run.rows.end());
    message.mutable_fraction_of_optimum()->Assign(run.fraction_of_optimum.begin(),
                                                  run.fraction_of_optimum.end());
    if (run.converged_after) message.set_converged_after(*run.converged_after);
  }
  return arguments.json ? PrintJson(report) : Print(ReplayText(report));
}

}  // namespace hone::cli
