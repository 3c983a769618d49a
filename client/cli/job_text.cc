#include "client/cli/job_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/format.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

std::string WorkText(const v1::Job& job) {
  std::vector<std::string> parts;
  if (job.new_trial_count() > 0) {
    parts.push_back(
        absl::StrCat(Count(job.new_trial_count(), "trial"), " in ", TimeText(job.search_time())));
  }
  if (job.pending_check_count() > 0)
    parts.push_back(Count(job.pending_check_count(), "size") + " to check");
  if (FromProto(job.time_at_stake()) > absl::ZeroDuration()) {
    parts.push_back(TimeText(job.time_at_stake()) + " at stake");
  }
  if (!job.detail().empty()) parts.push_back(FirstLine(job.detail()));
  return absl::StrJoin(parts, "; ");
}

std::string GroundsText(const v1::Promotion& promotion, bool was_winner) {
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

}  // namespace

std::string JobsText(const v1::ListJobsResponse& response) {
  if (response.jobs().empty()) return "no jobs\n";
  std::vector<Row> rows = {{"job", "state", "origin", "device", "study", "work"}};
  for (const v1::Job& job : response.jobs()) {
    rows.push_back({absl::StrCat(job.id()), LastWord(v1::JobState_Name(job.state())),
                    LastWord(v1::JobOrigin_Name(job.origin())), job.study().device(),
                    SizedName(job.workload_name(), job.study().sizes()), WorkText(job)});
  }
  return Table(rows);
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
    rows.push_back({"", "", "", "", "", GroundsText(promotion, was_winner)});
  }
  return title + "\n" + Table(rows);
}

}  // namespace hone::cli
