// hone trials.

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

constexpr size_t kLeadersShown = 20;
constexpr size_t kFailuresShown = 3;

using TrialList = std::vector<const v1::Trial*>;

std::string HiddenRowsText(size_t total, size_t shown) {
  if (total <= shown) return "";
  return absl::StrCat("  and ", Count(total - shown), " more; --all shows them\n");
}

std::string LeaderboardText(const ObjectiveRules& objective, TrialList trials, int64_t winner_id,
                            int64_t pinned_id, size_t most) {
  const auto median = [&](const v1::Trial* trial) {
    v1::Sample typical;
    *typical.mutable_time() = trial->profile().median_time();
    typical.set_joules(trial->profile().energy().median_joules());
    return trial->has_profile() ? objective.Score(typical) : HUGE_VAL;
  };
  std::ranges::stable_sort(trials, {}, [&](const v1::Trial* trial) {
    return std::tuple(trial->id() != winner_id, trial->id() != pinned_id, median(trial));
  });
  std::vector<Row> rows = {{"", "median", "relative", "samples", "trial", "candidate"}};
  for (const v1::Trial* trial : absl::MakeSpan(trials).subspan(0, most)) {
    const bool timed = trial->has_profile();
    std::string label = trial->id() == winner_id ? "winner" : absl::StrCat(rows.size());
    if (trial->id() == pinned_id) label = trial->id() == winner_id ? "winner, pinned" : "pinned";
    rows.push_back({label, timed ? MedianText(trial->profile()) : "unusable",
                    timed ? Figure(median(trial) / median(trials[0])) + "×" : "",
                    Count(trial->profile().sample_count()), absl::StrCat(trial->id()),
                    TrialText(*trial)});
  }
  return Table(rows) + HiddenRowsText(trials.size(), most);
}

std::string FailuresText(const TrialList& trials, const std::string& workload, bool all) {
  const size_t most = all ? trials.size() : kFailuresShown;
  std::string text =
      absl::StrCat(StatusText(trials[0]->status()), ": ", Count(trials.size(), "trial"), "\n");
  for (const v1::Trial* trial : absl::MakeSpan(trials).subspan(0, most)) {
    const std::string detail = all ? trial->detail() : FirstLine(trial->detail());
    absl::StrAppend(&text, "  ", TrialText(*trial), " (", TryCommandText(workload, trial->id()),
                    ")\n    ", absl::StrReplaceAll(detail, {{"\n", "\n    "}}), "\n");
  }
  return text + HiddenRowsText(trials.size(), most);
}

// Unless `all`, shows only the top of the leaderboard and a few failures of each status.
std::string TrialsText(const v1::ListTrialsResponse& response, const std::string& workload,
                       bool all) {
  std::map<v1::TrialStatus, TrialList> by_status;
  for (const v1::Trial& trial : response.trials()) by_status[trial.status()].push_back(&trial);
  std::string text =
      absl::StrCat(StudyText(response.study()), ": ", Count(response.trials_size(), "trial"), "\n");
  for (const auto& [status, trials] : by_status) {
    absl::StrAppend(&text, "\n",
                    status == v1::TRIAL_STATUS_OK
                        ? LeaderboardText(RulesOf(response.study().objective()), trials,
                                          response.winner_trial_id(), response.pinned_trial_id(),
                                          all ? trials.size() : kLeadersShown)
                        : FailuresText(trials, workload, all));
  }
  return text;
}

}  // namespace

absl::Status TrialsCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  bool all = false;
  command.add_flag("--all", all, "Show every trial, and failures' details in full");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  const v1::ListTrialsRequest request;
  HONE_ASSIGN_OR_RETURN(const auto response, QueryStudy<v1::ListTrialsResponse>(study, request));
  return command.Show(response, TrialsText(response, study.workload, all));
}

}  // namespace hone::cli
