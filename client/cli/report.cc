// hone report.

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "client/cli/output.h"
#include "client/cli/target.h"
#include "client/cli/whole_file.h"
#include "client/report/page.h"
#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

constexpr int kMostSizesReported = 200;

absl::Status AddWinners(const Target& target, v1::Report& report) {
  v1::ListWinnersRequest request;
  *request.mutable_study() = target.study;
  request.set_page_size(kMostSizesReported);
  HONE_ASSIGN_OR_RETURN(const v1::ListWinnersResponse page, target.client.ListWinners(request));
  *report.mutable_winners() = page.winners();
  report.set_has_more_winners(!page.next_page_token().empty());
  return absl::OkStatus();
}

absl::StatusOr<v1::Report> GatherReport(const Target& target) {
  v1::GetProfileRequest request;
  *request.mutable_study() = target.study;
  // First, since it may add a trial. A study in which nothing passes still has failures to show.
  const absl::StatusOr<v1::GetProfileResponse> profile = target.client.GetProfile(request);
  if (!profile.ok() && !absl::IsFailedPrecondition(profile.status())) return profile.status();
  HONE_ASSIGN_OR_RETURN(v1::ListTrialsResponse trials, target.client.ListTrials(target.study));
  HONE_ASSIGN_OR_RETURN(const v1::ListPromotionsResponse history,
                        target.client.ListPromotions(target.study));

  v1::Report report;
  v1::GetProfileResponse& explained = *report.mutable_profile();
  if (profile.ok()) {
    explained = *profile;
  } else {
    *explained.mutable_study() = trials.study();
    *explained.mutable_notices() = trials.notices();
    (*explained.mutable_omissions())["best"] = std::string(profile.status().message());
  }
  report.mutable_trials()->Swap(trials.mutable_trials());
  *report.mutable_promotions() = history.promotions();
  HONE_RETURN_IF_ERROR(AddWinners(target, report));
  report.set_version(HONE_VERSION);
  *report.mutable_create_time() = ToProto(absl::Now());
  return report;
}

// A name that is not hidden, not an option, and needs no quotes in a shell.
std::string ReportFileName(std::string workload) {
  std::ranges::replace_if(
      workload,
      [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c) && c != '-'; }, '_');
  if (workload.starts_with('-')) workload[0] = '_';
  return workload + ".html";
}

}  // namespace

absl::Status Report(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  HONE_ASSIGN_OR_RETURN(v1::Report gathered, GatherReport(target));
  PrintNotices(gathered.profile().notices());
  if (arguments.json) return PrintJson(gathered);
  // The page shows no source, so the file holds none.
  if (gathered.profile().has_best())
    gathered.mutable_profile()->mutable_best()->mutable_plan()->clear_source();
  HONE_ASSIGN_OR_RETURN(const std::string page, report::WritePage(gathered));
  const std::string file =
      arguments.out.value_or(ReportFileName(gathered.profile().study().workload().name()));
  if (file == "-") return WriteBytes(std::cout, page, "to standard output");
  HONE_RETURN_IF_ERROR(WriteWholeFile({file, FileKind::kReport, arguments.force}, page));
  return Print("wrote " + file + "\n");
}

}  // namespace hone::cli
