#include "daemon/service/handlers.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "core/base/status.h"
#include "daemon/explain/measure.h"
#include "daemon/explain/present.h"
#include "daemon/service/range_calls.h"
#include "daemon/store/versions.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;
constexpr size_t kPageBytes = 2 << 20;  // Well within what gRPC clients accept by default.

absl::StatusOr<int> PageSize(int requested) {
  if (requested < 0) return Invalid("page_size must not be negative");
  return requested == 0 ? kDefaultPageSize : std::min(requested, kLargestPageSize);
}

absl::StatusOr<int64_t> PageStart(const std::string& token) {
  int64_t after = 0;
  if (token.empty() || absl::SimpleAtoi(token, &after)) return after;
  return Invalid("page_token is not one that this call gave");
}

// Adds the study's pin, or else its winner, to `response`. A study with neither is left out.
absl::Status AddSizedWinner(ResultStore& results, const Study& study,
                            v1::ListWinnersResponse& response) {
  HONE_ASSIGN_OR_RETURN(std::optional<Winner> winner, FindPinned(results, study));
  const bool pinned = winner.has_value();
  if (!pinned) {
    HONE_ASSIGN_OR_RETURN(winner, FindWinner(results, study));
  }
  if (!winner) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(StoredTrial stored,
                        results.Trial(study.key(), winner->trial_id, Samples::kWith));
  AddProfile(study, stored.trial);
  v1::SizedWinner& sized = *response.add_winners();
  sized.set_study_id(study.key());
  sized.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  sized.set_strategy(stored.trial.strategy());
  *sized.mutable_params() = stored.trial.params();
  sized.set_provenance(pinned ? v1::PROVENANCE_PINNED : v1::PROVENANCE_TUNED);
  sized.set_trial_id(winner->trial_id);
  if (stored.trial.has_profile()) *sized.mutable_profile() = stored.trial.profile();
  return absl::OkStatus();
}

absl::StatusOr<int64_t> TrialToPin(ResultStore& results, const Study& study,
                                   const v1::PinRequest& request) {
  if (request.has_trial_id()) return request.trial_id();
  HONE_ASSIGN_OR_RETURN(const v1::Best best, FindBest(results, study));
  if (best.checked()) return best.trial_id();
  return absl::FailedPreconditionError(
      "nothing has been checked at these sizes, so there is nothing to pin; run `hone tune` first");
}

}  // namespace

absl::StatusOr<v1::RegisterWorkloadResponse> Handlers::RegisterWorkload(
    const std::function<absl::StatusOr<bool>(v1::RegisterWorkloadRequest&)>& read) {
  Bundle bundle;
  int64_t total_bytes = 0;
  bool keep_name = false;
  std::optional<v1::StudySelector> constants_of;
  while (true) {
    v1::RegisterWorkloadRequest request;
    HONE_ASSIGN_OR_RETURN(const bool has_request, read(request));
    if (!has_request) break;
    keep_name = keep_name || request.keep_name();
    if (request.has_constants_of()) constants_of = request.constants_of();
    if (!request.manifest_path().empty()) bundle.manifest_path = request.manifest_path();
    for (const v1::FileChunk& chunk : request.chunks()) {
      total_bytes += std::ssize(chunk.content());
      bundle.files[NormalPath(chunk.path())] += chunk.content();
      HONE_RETURN_IF_ERROR(CheckBundleSize(bundle.files.size(), total_bytes));
    }
  }
  v1::RegisterWorkloadResponse response;
  HONE_ASSIGN_OR_RETURN(*response.mutable_workload(),
                        constants_of
                            ? catalog_.RegisterConstants(*constants_of, std::move(bundle.files))
                            : catalog_.Register(std::move(bundle), keep_name));
  return response;
}

absl::StatusOr<v1::ListWorkloadsResponse> Handlers::ListWorkloads(
    const v1::ListWorkloadsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Workload> workloads,
                        catalog_.List(request.page_token(), page_size + 1));
  v1::ListWorkloadsResponse response;
  size_t bytes = 0;
  for (v1::Workload& workload : workloads) {
    if (response.workloads_size() == page_size || bytes > kPageBytes) {
      response.set_next_page_token(response.workloads().rbegin()->name());
      break;
    }
    bytes += workload.ByteSizeLong();
    *response.add_workloads() = std::move(workload);
  }
  return response;
}

absl::StatusOr<v1::GetWorkloadResponse> Handlers::GetWorkload(
    const v1::GetWorkloadRequest& request) {
  constexpr size_t kMostFilesMib = 3;
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog_.Find(request.workload()));
  HONE_ASSIGN_OR_RETURN(Bundle bundle, catalog_.FilesOf(*workload));
  v1::GetWorkloadResponse response;
  *response.mutable_workload() = Describe(*workload);
  response.add_files();
  for (auto& [path, content] : bundle.files) {
    v1::FileChunk& file =
        path == bundle.manifest_path ? *response.mutable_files(0) : *response.add_files();
    file.set_path(path);
    file.set_content(std::move(content));
  }
  if (response.ByteSizeLong() <= kMostFilesMib << 20) return response;
  return FailedPrecondition("the files of ", workload->name, " have more than ", kMostFilesMib,
                            " MiB; name its folder instead");
}

absl::StatusOr<v1::ForgetWorkloadResponse> Handlers::ForgetWorkload(
    const v1::ForgetWorkloadRequest& request) {
  // End the workload's jobs first, or they would store new results.
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, scheduler_.List(/*with_ended=*/false));
  const Versions built_in = catalog_.BuiltIn();
  for (const v1::Job& job : jobs) {
    if (job.workload_name() == request.name() &&
        std::ranges::count(built_in, job.study().workload(), &Workload::id) == 0) {
      scheduler_.Cancel(job.id()).IgnoreError();  // The job may have ended meanwhile.
    }
  }
  HONE_RETURN_IF_ERROR(catalog_.Forget(request.name(), request.unless_pinned()));
  return v1::ForgetWorkloadResponse();
}

absl::StatusOr<v1::CheckWorkloadResponse> Handlers::CheckWorkload(
    const v1::CheckWorkloadRequest& request) {
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload,
                        catalog_.Find(request.workload()));
  std::optional<v1::Device> device;
  if (request.has_device()) {
    HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse selected,
                          devices_.Select(request.device(), workload->language));
    device = selected.device();
  }
  return CountCandidates(std::move(workload), {request.sizes().begin(), request.sizes().end()},
                         device);
}

absl::Status Handlers::Tune(const v1::TuneRequest& asked,
                            const std::function<void(const v1::TuneResponse&)>& write,
                            const std::function<bool()>& caller_left) {
  v1::TuneResponse response;
  v1::JobAccepted& accepted = *response.mutable_accepted();
  HONE_RETURN_IF_ERROR(ToJobOptions(asked.options()).status());
  HONE_ASSIGN_OR_RETURN(const v1::TuneRequest request, WithDatasetsAsRange(catalog_, asked));
  v1::StudySelector selector = request.study();
  if (!request.reference().empty()) {
    HONE_ASSIGN_OR_RETURN(const auto before, catalog_.FindStudy(selector));
    HONE_ASSIGN_OR_RETURN(const v1::Workload named,
                          catalog_.NameReference(*before, request.reference()));
    selector.set_workload(named.id());
  }
  if (request.has_range()) {
    HONE_ASSIGN_OR_RETURN(selector, SelectStudyOfRange(catalog_, selector, request));
  }
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(selector, accepted));
  if (const Workload& workload = study->workload();
      workload.caller && callers_.Find(workload.id, request.options().caller_id()) == nullptr) {
    return FailedPrecondition(NoCallerError().message());
  }
  HONE_ASSIGN_OR_RETURN(const auto retired_pin, RetiredPinNotice(results_, *study));
  if (retired_pin) accepted.add_notices(*retired_pin);
  for (const v1::PastStudy& given : request.options().history()) {
    if (!GivenHistory(given, *study).empty()) continue;
    accepted.add_notices(given.name() +
                         " is not used: its strategies and parameters are not this workload's");
  }
  HONE_ASSIGN_OR_RETURN(const JobFollower follower,
                        scheduler_.Submit(*study, request.options(), request.detach(),
                                          request.has_range() ? &request.range() : nullptr));
  *accepted.mutable_job() = follower.job();
  *accepted.mutable_options() = follower.job().options();
  accepted.set_jobs_ahead(follower.jobs_ahead());
  write(response);
  if (request.detach()) return absl::OkStatus();

  const auto write_progress = [&](const v1::JobProgress& progress) {
    *response.mutable_progress() = progress;
    write(response);
  };
  HONE_ASSIGN_OR_RETURN(*response.mutable_result(),
                        follower.AwaitResult(caller_left, write_progress));
  write(response);
  return absl::OkStatus();
}

absl::Status Handlers::Attach(const v1::CallerIntroduction& introduction,
                              const CallerStream& stream,
                              const std::function<bool()>& caller_left) {
  constexpr size_t kMostDigestBytes = 128;
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog_.Find(introduction.workload()));
  if (!workload->caller || workload->id != introduction.workload()) {
    return Invalid("an introduction needs the id of a workload that has a [caller] table");
  }
  if (introduction.digest().size() > kMostDigestBytes) {
    return Invalid("a caller's digest has at most ", kMostDigestBytes, " bytes");
  }
  callers_.Serve(introduction, stream, caller_left);
  return absl::CancelledError("the call was cancelled");
}

absl::StatusOr<v1::ListJobsResponse> Handlers::ListJobs(const v1::ListJobsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, scheduler_.List(request.with_ended()));
  v1::ListJobsResponse response;
  response.mutable_jobs()->Assign(jobs.begin(), jobs.end());
  return response;
}

absl::StatusOr<v1::CancelJobResponse> Handlers::CancelJob(const v1::CancelJobRequest& request) {
  v1::CancelJobResponse response;
  HONE_ASSIGN_OR_RETURN(*response.mutable_job(), scheduler_.Cancel(request.job_id()));
  return response;
}

absl::StatusOr<v1::ListPromotionsResponse> Handlers::ListPromotions(
    const v1::ListPromotionsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(const int64_t after, PageStart(request.page_token()));
  v1::ListPromotionsResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::ArchivedPromotion> all,
                        results_.Promotions(study->key()));
  for (const v1::ArchivedPromotion& each : all) {
    if (each.order() <= after) continue;
    *response.add_promotions() = each.promotion();
    if (response.promotions_size() < page_size || &each == &all.back()) continue;
    response.set_next_page_token(absl::StrCat(each.order()));
    break;
  }
  return response;
}

absl::StatusOr<v1::ListWinnersResponse> Handlers::ListWinners(
    const v1::ListWinnersRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(int64_t before, PageStart(request.page_token()));
  v1::ListWinnersResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  if (request.page_token().empty()) {
    HONE_RETURN_IF_ERROR(AddSizedWinner(results_, *study, response));
    before = INT64_MAX;
  }
  HONE_ASSIGN_OR_RETURN(std::vector<Sibling> siblings,
                        results_.AnsweredStudies(*study, before, page_size + 2));
  std::erase_if(siblings, [&](const Sibling& sibling) { return sibling.key == study->key(); });
  if (std::ssize(siblings) > page_size) {
    siblings.resize(page_size);
    response.set_next_page_token(absl::StrCat(siblings.back().position));
  }
  v1::StudySelector selector = request.study();
  selector.set_workload(study->workload().id);
  for (const Sibling& sibling : siblings) {
    *selector.mutable_sizes() = {sibling.sizes.begin(), sibling.sizes.end()};
    // This version of the workload may no longer have that study.
    const auto other = catalog_.FindStudyOn(study->device(), selector);
    if (!other.ok() || (*other)->key() != sibling.key) continue;
    HONE_RETURN_IF_ERROR(AddSizedWinner(results_, **other, response));
  }
  return response;
}

absl::StatusOr<v1::GetRangeResponse> Handlers::GetRange(const v1::GetRangeRequest& request) {
  return DescribeRange(catalog_, results_, request);
}

absl::StatusOr<v1::ListTrialsResponse> Handlers::ListTrials(const v1::ListTrialsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(int64_t after, PageStart(request.page_token()));
  v1::ListTrialsResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const std::optional<Winner> winner, FindWinner(results_, *study));
  if (winner) response.set_winner_trial_id(winner->trial_id);
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, results_.Pin(study->key()));
  if (pin) response.set_pinned_trial_id(*pin);

  size_t bytes = 0;
  while (true) {
    HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> batch,
                          results_.Trials(study->key(), Samples::kWith, after, kDefaultPageSize));
    if (batch.empty()) return response;
    for (StoredTrial& stored : batch) {
      const bool retired = !study->Find(stored.strategy_key, stored.params());
      if (!retired && (response.trials_size() == page_size || bytes > kPageBytes)) {
        response.set_next_page_token(absl::StrCat(after));
        return response;
      }
      after = stored.trial.id();
      if (retired) continue;
      AddProfile(*study, stored.trial);
      bytes += stored.trial.ByteSizeLong();
      *response.add_trials() = std::move(stored.trial);
    }
  }
}

absl::StatusOr<v1::GetProfileResponse> Handlers::GetProfile(
    const v1::GetProfileRequest& request, const std::function<bool()>& caller_left) {
  v1::GetProfileResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const bool needs_device,
                        NeedsMeasuring(*study, request, results_, explanations_));
  if (needs_device) {
    // The task may outlive this call and this object, so it refers to neither.
    const auto speedup = std::make_shared<std::optional<v1::Speedup>>();
    const auto measure = [request, speedup, &results = results_, &explanations = explanations_](
                             const Study& at, JobDevice& device, JobTag job) {
      HONE_ASSIGN_OR_RETURN(*speedup,
                            MeasureProfile(at, request, device, results, explanations, job));
      return absl::OkStatus();
    };
    HONE_RETURN_IF_ERROR(scheduler_.RunTask(*study, measure, caller_left));
    if (*speedup) *response.mutable_speedup_over_other() = **speedup;
  }
  HONE_RETURN_IF_ERROR(PresentProfile(*study, request, results_, explanations_, response));
  if (!needs_device && (!response.has_timings() || !response.has_execution_stats())) {
    response.add_notices(
        "what is absent was so when this was measured; `hone profile --refresh` tries again");
  }
  return response;
}

absl::StatusOr<v1::PinResponse> Handlers::Pin(const v1::PinRequest& request,
                                              const std::function<bool()>& caller_left) {
  v1::PinResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const int64_t trial_id, TrialToPin(results_, *study, request));
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(results_, *study));
  HONE_RETURN_IF_ERROR(gate.disagreement());
  HONE_ASSIGN_OR_RETURN(const Winner passed, FindPassed(results_, *study, trial_id));
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored,
                        results_.Trial(study->key(), trial_id, Samples::kWithout));
  if (!gate.MayServe(passed.candidate, stored)) {
    const auto verify = [trial_id, &results = results_](const Study& at, JobDevice& device,
                                                        JobTag job) {
      return CheckTrial(at, trial_id, device, results, job);
    };
    HONE_RETURN_IF_ERROR(scheduler_.RunTask(*study, verify, caller_left));
  }
  HONE_RETURN_IF_ERROR(results_.SetPin(*study, trial_id));
  HONE_ASSIGN_OR_RETURN(*response.mutable_best(), FindBest(results_, *study));
  return response;
}

absl::StatusOr<v1::UnpinResponse> Handlers::Unpin(const v1::UnpinRequest& request) {
  v1::UnpinResponse response;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, results_.Pin(study->key()));
  if (!pin) response.add_notices("this study had no pin");
  HONE_RETURN_IF_ERROR(results_.SetPin(*study, std::nullopt));
  HONE_ASSIGN_OR_RETURN(*response.mutable_best(), FindBest(results_, *study));
  return response;
}

}  // namespace hone
