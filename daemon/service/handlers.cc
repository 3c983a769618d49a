#include "daemon/service/handlers.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/store/versions.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;
constexpr size_t kPageBytes = 2 << 20;  // Well within what gRPC clients accept by default.
constexpr absl::Duration kCallerPollInterval = absl::Milliseconds(50);

absl::StatusOr<int> PageSize(int requested) {
  if (requested < 0) return Invalid("page_size must not be negative");
  return requested == 0 ? kDefaultPageSize : std::min(requested, kLargestPageSize);
}

absl::StatusOr<int64_t> PageStart(const std::string& token) {
  int64_t after = 0;
  if (token.empty() || absl::SimpleAtoi(token, &after)) return after;
  return Invalid("page_token is not one that this call gave");
}

// Adds the study's pin, or else its winner, if it has one.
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

}  // namespace

absl::StatusOr<v1::RegisterWorkloadResponse> Handlers::RegisterWorkload(
    const std::function<absl::StatusOr<bool>(v1::RegisterWorkloadRequest&)>& read) {
  Bundle bundle;
  int64_t total_bytes = 0;
  bool keep_name = false;
  while (true) {
    v1::RegisterWorkloadRequest request;
    HONE_ASSIGN_OR_RETURN(const bool has_request, read(request));
    if (!has_request) break;
    keep_name = keep_name || request.keep_name();
    if (!request.manifest_path().empty()) bundle.manifest_path = request.manifest_path();
    for (const v1::FileChunk& chunk : request.chunks()) {
      total_bytes += std::ssize(chunk.content());
      bundle.files[NormalPath(chunk.path())] += chunk.content();
      HONE_RETURN_IF_ERROR(CheckBundleSize(bundle.files.size(), total_bytes));
    }
  }
  v1::RegisterWorkloadResponse response;
  HONE_ASSIGN_OR_RETURN(*response.mutable_workload(),
                        resolver_.catalog.Register(std::move(bundle), keep_name));
  return response;
}

absl::StatusOr<v1::ListWorkloadsResponse> Handlers::ListWorkloads(
    const v1::ListWorkloadsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Workload> workloads,
                        resolver_.catalog.List(request.page_token(), page_size + 1));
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

absl::Status Handlers::ForgetWorkload(const v1::ForgetWorkloadRequest& request) {
  // Its jobs end first, or they would store results anew.
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, scheduler_.List(/*with_ended=*/false));
  const Versions built_in = resolver_.catalog.BuiltIn();
  for (const v1::Job& job : jobs) {
    if (job.workload_name() == request.name() &&
        std::ranges::count(built_in, job.study().workload(), &Workload::id) == 0) {
      scheduler_.Cancel(job.id()).IgnoreError();  // It may have ended since.
    }
  }
  return resolver_.catalog.Forget(request.name(), request.unless_pinned());
}

absl::StatusOr<v1::CheckWorkloadResponse> Handlers::CheckWorkload(
    const v1::CheckWorkloadRequest& request) {
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload,
                        resolver_.catalog.Find(request.workload()));
  std::optional<v1::Device> device;
  if (request.has_device()) {
    HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse selected,
                          resolver_.devices.Select(request.device()));
    device = selected.device();
  }
  return CountCandidates(std::move(workload), {request.sizes().begin(), request.sizes().end()},
                         device);
}

absl::Status Handlers::Tune(const v1::TuneRequest& request,
                            const std::function<void(const v1::TuneResponse&)>& write,
                            const std::function<bool()>& caller_left) {
  v1::TuneResponse response;
  v1::JobAccepted& accepted = *response.mutable_accepted();
  HONE_RETURN_IF_ERROR(ToJobOptions(request.options()).status());
  v1::StudySelector selector = request.study();
  if (!request.reference().empty()) {
    HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> before, resolver_.Find(selector));
    HONE_ASSIGN_OR_RETURN(const v1::Workload named,
                          resolver_.catalog.NameReference(*before, request.reference()));
    selector.set_workload(named.id());
  }
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(selector, accepted));
  for (const v1::PastStudy& given : request.options().history()) {
    if (!GivenHistory(given, *study).empty()) continue;
    accepted.add_notices(given.name() +
                         " is not used: its strategies and parameters are not this workload's");
  }
  HONE_ASSIGN_OR_RETURN(Ticket ticket,
                        scheduler_.Submit(*study, request.options(), request.detach()));
  *accepted.mutable_job() = ticket.job();
  *accepted.mutable_options() = ticket.job().options();
  accepted.set_jobs_ahead(ticket.jobs_ahead());
  write(response);
  if (request.detach()) return absl::OkStatus();

  while (!caller_left()) {
    SharedJob::News news = ticket.Await(kCallerPollInterval);
    for (v1::JobProgress& progress : news.progress) {
      *response.mutable_progress() = std::move(progress);
      write(response);
    }
    if (!news.result) continue;
    HONE_ASSIGN_OR_RETURN(*response.mutable_result(), *std::move(news.result));
    write(response);
    return absl::OkStatus();
  }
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
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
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
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
  if (request.page_token().empty()) {
    HONE_RETURN_IF_ERROR(AddSizedWinner(results_, *study, response));
    before = INT64_MAX;
  }
  HONE_ASSIGN_OR_RETURN(std::vector<Sibling> siblings,
                        results_.Siblings(*study, before, page_size + 1));
  if (std::ssize(siblings) > page_size) {
    siblings.pop_back();
    response.set_next_page_token(absl::StrCat(siblings.back().position));
  }
  v1::StudySelector selector = request.study();
  selector.set_workload(study->workload().id);
  for (const Sibling& sibling : siblings) {
    *selector.mutable_sizes() = {sibling.sizes.begin(), sibling.sizes.end()};
    // This version of the workload may no longer have that study.
    const auto other = resolver_.catalog.FindStudy(selector, study->device());
    if (!other.ok() || (*other)->key() != sibling.key) continue;
    HONE_RETURN_IF_ERROR(AddSizedWinner(results_, **other, response));
  }
  return response;
}

absl::StatusOr<v1::ListTrialsResponse> Handlers::ListTrials(const v1::ListTrialsRequest& request) {
  HONE_ASSIGN_OR_RETURN(const int page_size, PageSize(request.page_size()));
  HONE_ASSIGN_OR_RETURN(int64_t after, PageStart(request.page_token()));
  v1::ListTrialsResponse response;
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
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

}  // namespace hone
