#include "daemon/service/queries.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "daemon/tuning/live.h"

namespace hone {
namespace {

constexpr int kMostReports = 1000;
constexpr int kMostTimes = 1000;
constexpr absl::Duration kLongestRun = absl::Hours(24);
// Each report's stake is capped, so that a huge call count cannot overflow a job's stake.
constexpr absl::Duration kMostStake = absl::Hours(1);
constexpr absl::Duration kWatcherPollInterval = absl::Milliseconds(200);

absl::Status Validate(const v1::ReportTimingsRequest& request) {
  if (request.reports_size() > kMostReports) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a batch holds at most ", kMostReports, " reports"));
  }
  for (const v1::TimingReport& report : request.reports()) {
    if (report.times_size() > kMostTimes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a report holds at most ", kMostTimes, " times"));
    }
    if (report.call_count() < 0) return Invalid("call_count must not be negative");
    const auto too_long = [](const auto& time) { return FromProto(time) > kLongestRun; };
    if (std::ranges::any_of(report.times(), too_long))
      return Invalid("a time is longer than a day");
  }
  return absl::OkStatus();
}

bool MayRun(const v1::GetBestRequest& request, const CachedAnswer& answer) {
  return !request.reference_only() && answer.plan_version <= request.plan_version();
}

bool WantsBinaries(const v1::GetBestRequest& request, const CachedAnswer& answer) {
  return answer.has_binaries && request.with_binaries();
}

}  // namespace

// A client can do with one of the plans, so this fails only if none compiles.
absl::Status Queries::AddBinaries(const v1::GetBestRequest& request,
                                  v1::GetBestResponse& response) {
  response.ParseFromString(response.SerializeAsString());  // A cached answer is in unknown fields.
  std::vector<v1::Plan*> plans;
  if (const v1::Best& best = response.best();
      response.has_best() &&
      (best.checked() || best.checked_in_range() || request.with_unchecked_binary())) {
    plans.push_back(response.mutable_best()->mutable_plan());
  }
  if (response.has_stand_in()) plans.push_back(response.mutable_stand_in()->mutable_plan());
  if (response.unprepared().checked())
    plans.push_back(response.mutable_unprepared()->mutable_plan());
  absl::Status failure;
  bool has_one = false;
  for (v1::Plan* plan : plans) {
    if (!NeedsBinary(*plan)) {
      has_one = true;
      continue;
    }
    const auto binary = binaries_.Get(response.study().device(), *plan);
    if (binary.ok()) *plan->mutable_binary() = **binary;
    has_one = has_one || binary.ok();
    failure.Update(binary.status());
  }
  return has_one ? absl::OkStatus()
                 : At(response.study().workload().name() + " does not compile", failure);
}

absl::Status Queries::Respond(const v1::GetBestRequest& request, const CachedAnswer& answer,
                              v1::GetBestResponse& response) {
  const char* obstacle = nullptr;
  if (answer.needs.any() && !request.no_tune()) {
    obstacle = scheduler_.NoteUse(answer.needs, answer.run_time);
  }
  if (request.finish_search() && answer.provenance == v1::PROVENANCE_TUNED) {
    HONE_ASSIGN_OR_RETURN(const bool complete, results_.HadCompleteSearch(answer.needs.study_key));
    response.set_search_unfinished(!complete);
    if (!complete && !request.no_tune()) {
      obstacle = scheduler_.ContinueSearch(answer.needs, answer.run_time);
    }
  }
  if (obstacle != nullptr) {
    response.add_notices(
        absl::StrCat("this study will not be tuned until `hone tune` asks: ", obstacle));
  }
  if (!MayRun(request, answer)) {
    response.set_revision(answer.revision);
    HONE_RETURN_IF_ERROR(answers_.WriteReference(request, response));
    return WantsBinaries(request, answer) ? AddBinaries(request, response) : absl::OkStatus();
  }
  answer.WriteTo(response);
  if (WantsBinaries(request, answer)) HONE_RETURN_IF_ERROR(AddBinaries(request, response));
  if (!request.with_live_profile() || !answer.trial_id) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const v1::LiveSamples live, results_.Live(*answer.trial_id));
  if (std::optional<v1::PerformanceProfile> profile = LiveProfile(live, answer.cost)) {
    *response.mutable_best()->mutable_live_profile() = *std::move(profile);
  }
  return absl::OkStatus();
}

absl::Status Queries::GetBest(const v1::GetBestRequest& request, v1::GetBestResponse& response) {
  const absl::Duration start = SteadyClock();
  const absl::StatusOr<std::shared_ptr<const CachedAnswer>> answer = answers_.Get(request.study());
  absl::Status status = answer.ok() ? Respond(request, **answer, response) : answer.status();
  tally_.Note(status.ok() ? tally_.by_provenance[(*answer)->provenance] : tally_.errors,
              SteadyClock() - start);
  return status;
}

bool Queries::GetBestAtOnce(const v1::GetBestRequest& request, v1::GetBestResponse& response) {
  const absl::Duration start = SteadyClock();
  const std::shared_ptr<const CachedAnswer> answer = answers_.Find(request.study());
  if (answer == nullptr || !MayRun(request, *answer) || request.with_live_profile() ||
      request.finish_search() || WantsBinaries(request, *answer) ||
      (answer->needs.any() && !request.no_tune())) {
    return false;
  }
  answer->WriteTo(response);
  tally_.Note(tally_.by_provenance[answer->provenance], SteadyClock() - start);
  return true;
}

absl::Status Queries::WatchBest(const v1::GetBestRequest& request,
                                const std::function<void(const v1::GetBestResponse&)>& write,
                                const std::function<bool()>& caller_left) {
  std::optional<uint64_t> sent;
  while (!caller_left()) {
    const Changes::Moment moment = results_.changes().Now();
    HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const CachedAnswer> answer,
                          answers_.Get(request.study()));
    if (std::exchange(sent, answer->revision) != answer->revision) {
      v1::GetBestResponse response;
      HONE_RETURN_IF_ERROR(Respond(request, *answer, response));
      write(response);
    } else if (answer->needs.any() && !request.no_tune()) {
      scheduler_.NoteUse(answer->needs, absl::ZeroDuration());  // The job may have been dropped.
    }
    results_.changes().Await(moment, kWatcherPollInterval);
  }
  return absl::CancelledError("the call was cancelled");
}

absl::Status Queries::RecordReport(const v1::TimingReport& report, v1::ReportReceipt& receipt) {
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const CachedAnswer> answer,
                        answers_.Get(report.study()));
  receipt.set_revision(answer->revision);
  if (report.has_trial_id() && answer->trial_id != report.trial_id()) {
    const absl::StatusOr<StoredTrial> trial =
        results_.Trial(answer->needs.study_key, report.trial_id(), Samples::kWithout);
    receipt.set_withdrawn(trial.ok() && !trial->passed());
  }
  if (report.idle()) return absl::OkStatus();
  std::vector<absl::Duration> times;
  for (const google::protobuf::Duration& time : report.times()) {
    if (FromProto(time) > absl::ZeroDuration()) times.push_back(FromProto(time));
  }
  const absl::Duration run_time =
      times.empty() ? answer->run_time : FromProto(ProfileOf(times, {}).median_time());
  const int64_t calls = std::max(report.call_count(), std::ssize(times));
  scheduler_.NoteUse(answer->needs, std::min(calls * run_time, kMostStake));
  if (times.empty() || !report.has_trial_id()) return absl::OkStatus();

  // Timings count towards drift only against a winner's own tuned time.
  std::optional<absl::Duration> tuned_time;
  if (answer->provenance == v1::PROVENANCE_TUNED && answer->trial_id == report.trial_id() &&
      scheduler_.MayRetune(answer->needs)) {
    tuned_time = answer->run_time;
  }
  bool drifted = false;
  HONE_RETURN_IF_ERROR(
      results_.UpdateLive(answer->needs.study_key, report.trial_id(), [&](v1::LiveSamples& live) {
        drifted = AddLiveSamples(live, times, tuned_time, absl::Now());
      }));
  if (drifted) scheduler_.Retune(answer->needs);
  receipt.set_drifted(drifted);
  return absl::OkStatus();
}

absl::StatusOr<v1::ReportTimingsResponse> Queries::ReportTimings(
    const v1::ReportTimingsRequest& request, bool from_this_host) {
  HONE_RETURN_IF_ERROR(Validate(request));
  if (from_this_host && request.process_id() > 0) clients_.Note(request.process_id());
  v1::ReportTimingsResponse response;
  for (const v1::TimingReport& report : request.reports()) {
    v1::ReportReceipt& receipt = *response.add_receipts();
    const absl::Status status = RecordReport(report, receipt);
    receipt.set_error(ValidUtf8(std::string(status.message())));
    receipt.set_error_code(static_cast<int32_t>(status.code()));
  }
  return response;
}

}  // namespace hone
