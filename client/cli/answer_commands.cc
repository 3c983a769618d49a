// hone best, pin, unpin and history: the commands on a study's answer.

#include "absl/strings/str_join.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/result_text.h"
#include "client/cli/shared_options.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"
#include "core/workload/planning/planner.h"

namespace hone::cli {
namespace {

std::string EvidenceText(const v1::Promotion& promotion, bool was_winner) {
  const v1::Evidence& evidence = promotion.evidence();
  std::vector<std::string> parts;
  if (was_winner) parts.emplace_back("held its place");
  if (evidence.has_speedup_over_incumbent()) {
    parts.push_back(SpeedupText(evidence.speedup_over_incumbent(),
                                absl::StrCat("trial ", evidence.incumbent_trial_id())));
  }
  if (evidence.has_speedup_over_default())
    parts.push_back(SpeedupText(evidence.speedup_over_default(), "the default"));
  if (!evidence.ties().empty()) parts.push_back(Count(evidence.ties_size(), "tie"));
  parts.push_back(Count(evidence.recheck_count(), "recheck"));
  return absl::StrJoin(parts, "; ");
}

std::string HistoryText(const v1::ListPromotionsResponse& response) {
  std::string title = absl::StrCat(StudyText(response.study()), ": ",
                                   Count(response.promotions_size(), "promotion"), "\n");
  if (response.promotions().empty()) return title;
  std::vector<Row> rows = {{"when", "job", "origin", "median", "trial", "winner and evidence"}};
  int64_t last_winner = 0;
  for (const v1::Promotion& promotion : response.promotions()) {
    rows.push_back(
        {absl::FormatTime("%Y-%m-%d %H:%M:%S", FromProto(promotion.evidence().promote_time()),
                          absl::LocalTimeZone()),
         absl::StrCat(promotion.job_id()), LastWord(v1::JobOrigin_Name(promotion.origin())),
         promotion.has_median_joules() ? EnergyText(promotion.median_joules())
                                       : TimeText(promotion.median_time()),
         absl::StrCat(promotion.trial_id()),
         CandidateText(promotion.strategy(), promotion.params())});
    const bool was_winner =
        std::exchange(last_winner, promotion.trial_id()) == promotion.trial_id();
    rows.push_back({"", "", "", "", "", EvidenceText(promotion, was_winner)});
  }
  return title + "\n" + Table(rows);
}

}  // namespace

absl::Status BestCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  bool no_tune = false;
  bool watch = false;
  bool with_binary = false;
  command.add_flag("--no-tune", no_tune, "Only look: queue no background job");
  command.add_flag("--watch", watch, "Stay, and show each new answer");
  command.add_flag("--binary", with_binary,
                   "With --json, add the compiled code if a plan needs it");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(study));
  v1::GetBestRequest request;
  request.set_plan_version(kPlanVersion);
  *request.mutable_study() = target.study;
  request.set_no_tune(no_tune);
  request.set_with_live_profile(true);
  request.set_with_binaries(with_binary);
  request.set_with_unchecked_binary(with_binary);
  bool is_first = true;
  const auto show = [&](const v1::GetBestResponse& response) {
    if (is_first) PrintNotices(response.notices());
    if (!response.has_best()) return absl::FailedPreconditionError(response.failure());
    const char* gap = std::exchange(is_first, false) ? "" : "\n";
    std::string text = gap + BestText(response.study(), response.best());
    if (const v1::Best& other = response.unprepared(); other.checked()) {
      absl::StrAppend(&text, "\nA plain run uses ", CandidateText(other.strategy(), other.params()),
                      ", which prepares nothing.\n");
    }
    return command.Show(response, text);
  };
  if (watch) return target.client.Stream<v1::GetBestResponse>(request, show);
  HONE_ASSIGN_OR_RETURN(const auto response, target.client.Call<v1::GetBestResponse>(request));
  return show(response);
}

absl::Status PinCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  std::optional<int64_t> trial;
  command.add_option("--trial", trial, "A number from `hone trials` [the current answer]");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  v1::PinRequest request;
  if (trial) request.set_trial_id(*trial);
  HONE_ASSIGN_OR_RETURN(const auto response, QueryStudy<v1::PinResponse>(study, request));
  return command.Show(response, BestText(response.study(), response.best()));
}

absl::Status UnpinCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  const v1::UnpinRequest request;
  HONE_ASSIGN_OR_RETURN(const auto response, QueryStudy<v1::UnpinResponse>(study, request));
  return command.Show(response, BestText(response.study(), response.best()));
}

absl::Status HistoryCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  const v1::ListPromotionsRequest request;
  HONE_ASSIGN_OR_RETURN(const auto history, QueryStudy<v1::ListPromotionsResponse>(study, request));
  return command.Show(history, HistoryText(history));
}

}  // namespace hone::cli
