// hone report.

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "client/cli/command.h"
#include "client/cli/shared_options.h"
#include "client/cli/whole_file.h"
#include "client/report/page.h"
#include "core/base/durations.h"

namespace hone::cli {
namespace {

constexpr int kMostSizesReported = 200;

absl::StatusOr<v1::Report> GatherReport(const Target& target) {
  // The profile comes first, since it may add a trial. A study in which nothing passes has no
  // profile, but still has failures to show.
  const auto profile = target.Call<v1::GetProfileResponse>(v1::GetProfileRequest());
  if (!profile.ok() && !absl::IsFailedPrecondition(profile.status())) return profile.status();
  HONE_ASSIGN_OR_RETURN(auto trials, target.Call<v1::ListTrialsResponse>(v1::ListTrialsRequest()));
  HONE_ASSIGN_OR_RETURN(const auto history,
                        target.Call<v1::ListPromotionsResponse>(v1::ListPromotionsRequest()));
  v1::ListWinnersRequest first_page;
  first_page.set_page_size(kMostSizesReported);
  HONE_ASSIGN_OR_RETURN(const auto winners, target.Call<v1::ListWinnersResponse>(first_page));

  HONE_ASSIGN_OR_RETURN(const auto range, target.Call<v1::GetRangeResponse>(v1::GetRangeRequest()));

  v1::Report report;
  if (range.has_summary()) *report.mutable_range() = range.summary();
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
  *report.mutable_winners() = winners.winners();
  report.set_has_more_winners(!winners.next_page_token().empty());
  report.set_version(HONE_VERSION);
  *report.mutable_create_time() = ToProto(absl::Now());
  return report;
}

// Returns a name that is not hidden, does not look like an option, and needs no quotes in a shell.
std::string ReportFileName(std::string workload) {
  std::ranges::replace_if(
      workload,
      [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c) && c != '-'; }, '_');
  if (workload.starts_with('-')) workload[0] = '_';
  return workload + ".html";
}

}  // namespace

absl::Status ReportCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  std::optional<std::string> out;
  bool force = false;
  command.add_option("--out", out, "Where to write; - for standard output [NAME.html]")
      ->type_name("FILE")
      ->excludes("--json");
  AddForceOption(command, force);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(study));
  HONE_ASSIGN_OR_RETURN(v1::Report gathered, GatherReport(target));
  PrintNotices(gathered.profile().notices());
  if (command.json()) return PrintJson(gathered);
  // The page shows no source, so the file holds none.
  if (gathered.profile().has_best())
    gathered.mutable_profile()->mutable_best()->mutable_plan()->clear_source();
  HONE_ASSIGN_OR_RETURN(const std::string page, report::WritePage(gathered));
  const std::string file =
      out.value_or(ReportFileName(gathered.profile().study().workload().name()));
  if (file == "-") return WriteBytes(std::cout, page, "to standard output");
  HONE_RETURN_IF_ERROR(WriteWholeFile({file, FileKind::kReport, force}, page));
  return Print("wrote " + file + "\n");
}

}  // namespace hone::cli
