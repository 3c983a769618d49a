#include "client/cli/listings.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/format.h"
#include "core/objective/objective.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

constexpr size_t kLeadersShown = 20;
constexpr size_t kFailuresShown = 3;

using TrialList = std::vector<const v1::Trial*>;

std::string More(size_t total, size_t shown) {
  if (total <= shown) return "";
  return absl::StrCat("  and ", Count(total - shown), " more; --all shows them\n");
}

std::string Leaderboard(const ObjectiveRules& objective, TrialList trials, int64_t winner_id,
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
  return Table(rows) + More(trials.size(), most);
}

std::string Failures(const TrialList& trials, bool all) {
  const size_t most = all ? trials.size() : kFailuresShown;
  std::string text =
      absl::StrCat(StatusText(trials[0]->status()), ": ", Count(trials.size(), "trial"), "\n");
  for (const v1::Trial* trial : absl::MakeSpan(trials).subspan(0, most)) {
    const std::string detail = all ? trial->detail() : FirstLine(trial->detail());
    absl::StrAppend(&text, "  ", TrialText(*trial), "\n    ",
                    absl::StrReplaceAll(detail, {{"\n", "\n    "}}), "\n");
  }
  return text + More(trials.size(), most);
}

}  // namespace

std::string TrialsText(const v1::ListTrialsResponse& response, bool all) {
  std::map<v1::TrialStatus, TrialList> by_status;
  for (const v1::Trial& trial : response.trials()) by_status[trial.status()].push_back(&trial);
  std::string text =
      absl::StrCat(StudyText(response.study()), ": ", Count(response.trials_size(), "trial"), "\n");
  for (const auto& [status, trials] : by_status) {
    absl::StrAppend(
        &text, "\n",
        status == v1::TRIAL_STATUS_OK
            ? Leaderboard(RulesOf(response.study().objective()), trials, response.winner_trial_id(),
                          response.pinned_trial_id(), all ? trials.size() : kLeadersShown)
            : Failures(trials, all));
  }
  return text;
}

std::string CheckText(const v1::CheckWorkloadResponse& response) {
  std::vector<Row> rows;
  for (const v1::StrategyCount& count : response.strategies()) {
    rows.push_back({"", count.strategy(),
                    CandidateCount(count.candidate_count(), count.estimated()), count.why_empty()});
  }
  return absl::StrCat(SizedName(response.workload().name(), response.sizes()), " is valid, with ",
                      CandidateCount(response.candidate_count(), response.estimated()), "\n",
                      Table(rows));
}

std::string DevicesText(const v1::ListDevicesResponse& response) {
  std::vector<Row> rows = {{"index", "type", "name", "units", "memory", "platform", "driver"}};
  for (const v1::Device& device : response.devices()) {
    rows.push_back({absl::StrCat(device.index()), DeviceTypeName(device.type()), device.name(),
                    absl::StrCat(device.compute_units()),
                    Figure(static_cast<double>(device.global_memory_bytes()) / (1 << 30)) + " GiB",
                    device.platform(), device.driver_version()});
  }
  return Table(rows);
}

std::string WorkloadsText(const v1::ListWorkloadsResponse& response) {
  std::vector<Row> rows = {{"name", "origin", "default sizes", "strategies", "description"}};
  for (const v1::Workload& workload : response.workloads()) {
    rows.push_back({workload.name(), workload.built_in() ? "built-in" : "registered",
                    SizedName("", workload.default_sizes()),
                    absl::StrJoin(workload.strategies(), ", "),
                    absl::StrReplaceAll(workload.description(), {{"\n", " "}})});
  }
  return Table(rows);
}

std::string ReplayText(const v1::ReplayReport& report) {
  const int length = report.runs(0).rows_size();
  std::vector<int> marks;
  for (int decade = 1; decade <= length / 10; decade *= 10) {
    for (const int mark : {10 * decade, 25 * decade, 50 * decade}) {
      if (mark < length) marks.push_back(mark);
    }
  }
  marks.push_back(length);
  std::vector<Row> rows = {{"trials", "mean", "worst", "best"}};
  for (const int mark : marks) {
    double total = 0;
    std::vector<double> fractions;
    for (const v1::ReplayRun& run : report.runs()) {
      total += fractions.emplace_back(run.fraction_of_optimum(std::min(mark, run.rows_size()) - 1));
    }
    const auto text = [](double fraction) { return absl::StrFormat("%.3f", fraction); };
    rows.push_back({Count(mark), text(total / report.runs_size()),
                    text(std::ranges::min(fractions)), text(std::ranges::max(fractions))});
  }
  return absl::StrCat("The fraction of the optimum reached, over ",
                      Count(report.runs_size(), "seed"), "\n", Table(rows));
}

}  // namespace hone::cli
