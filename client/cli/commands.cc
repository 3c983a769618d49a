#include "client/cli/commands.h"

#include "client/cli/job_text.h"
#include "client/cli/launcher.h"
#include "client/cli/listings.h"
#include "client/cli/output.h"
#include "client/cli/profile_text.h"
#include "client/cli/result_text.h"
#include "client/cli/target.h"
#include "client/supervisor/launch_store.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"

namespace hone::cli {
namespace {

// A manifest is checked right here, so that checking it does not register it.
absl::StatusOr<v1::CheckWorkloadResponse> CheckManifest(const Arguments& arguments,
                                                        const Sizes& sizes) {
  HONE_ASSIGN_OR_RETURN(Files files, OpenManifest(arguments));
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload, ReadManifest(files));
  std::optional<v1::Device> device;
  if (arguments.device) {
    HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
    HONE_ASSIGN_OR_RETURN(device, client.GetDevice(ValidUtf8(*arguments.device)));
  }
  return CountCandidates(std::move(workload), sizes, device);
}

absl::StatusOr<v1::CheckWorkloadResponse> CheckNamed(const Arguments& arguments,
                                                     const Sizes& sizes) {
  v1::CheckWorkloadRequest request;
  request.set_workload(ValidUtf8(arguments.workload));
  request.mutable_sizes()->insert(sizes.begin(), sizes.end());
  if (arguments.device) request.set_device(ValidUtf8(*arguments.device));
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  return client.CheckWorkload(request);
}

}  // namespace

absl::Status Best(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  v1::GetBestRequest request;
  *request.mutable_study() = target.study;
  request.set_no_tune(arguments.no_tune);
  request.set_with_live_profile(true);
  bool is_first = true;
  const auto show = [&](const v1::GetBestResponse& response) {
    if (is_first) PrintNotices(response.notices());
    if (!response.has_best()) return absl::FailedPreconditionError(response.failure());
    const char* gap = std::exchange(is_first, false) ? "" : "\n";
    return arguments.json ? PrintJson(response)
                          : Print(gap + BestText(response.study(), response.best()));
  };
  if (arguments.watch) return target.client.WatchBest(request, show);
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse response, target.client.GetBest(request));
  return show(response);
}

absl::Status Pin(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::PinResponse response,
                        target.client.Pin(target.study, arguments.trial));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(BestText(response.study(), response.best()));
}

absl::Status Unpin(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::UnpinResponse response, target.client.Unpin(target.study));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(BestText(response.study(), response.best()));
}

absl::Status Profile(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  v1::GetProfileRequest request;
  *request.mutable_study() = target.study;
  if (arguments.trial) request.set_trial_id(*arguments.trial);
  if (arguments.versus) request.set_other_trial_id(*arguments.versus);
  request.set_refresh(arguments.refresh);
  HONE_ASSIGN_OR_RETURN(const v1::GetProfileResponse response, target.client.GetProfile(request));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(ProfileText(response));
}

absl::Status History(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::ListPromotionsResponse response,
                        target.client.ListPromotions(target.study));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(HistoryText(response));
}

absl::Status Jobs(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(const v1::ListJobsResponse response, client.ListJobs(arguments.all));
  return arguments.json ? PrintJson(response) : Print(JobsText(response));
}

absl::Status Cancel(const Arguments& arguments) {
  std::vector<int64_t> ids = arguments.jobs;
  if (ids.empty() != arguments.all)
    return Invalid("give the jobs' numbers, as `hone jobs` shows them, or --all");
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  if (arguments.all) {
    HONE_ASSIGN_OR_RETURN(const v1::ListJobsResponse listed, client.ListJobs(false));
    // The last first, so that none starts in the place of another.
    for (const v1::Job& job : listed.jobs()) ids.insert(ids.begin(), job.id());
  }
  v1::ListJobsResponse ended;
  for (const int64_t id : ids) {
    HONE_ASSIGN_OR_RETURN(*ended.add_jobs(), client.CancelJob(id));
  }
  return arguments.json ? PrintJson(ended) : Print(JobsText(ended));
}

absl::Status Trials(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::ListTrialsResponse response,
                        target.client.ListTrials(target.study));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(TrialsText(response, arguments.all));
}

absl::Status Check(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(arguments.sizes));
  HONE_ASSIGN_OR_RETURN(
      const v1::CheckWorkloadResponse response,
      (rpc::IsPath(arguments.workload) ? CheckManifest : CheckNamed)(arguments, sizes));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(CheckText(response));
}

absl::Status Devices(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(const v1::ListDevicesResponse response, client.ListDevices());
  PrintNotices(response.notices());
  if (arguments.json) return PrintJson(response);
  return Print(response.devices().empty() ? "" : DevicesText(response));
}

absl::Status Workloads(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(const v1::ListWorkloadsResponse response, client.ListWorkloads());
  return arguments.json ? PrintJson(response) : Print(WorkloadsText(response));
}

absl::Status Forget(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_RETURN_IF_ERROR(client.Forget(arguments.workload));
  // Or `hone run` would apply its winner for as long as no daemon runs.
  supervisor::LaunchStore(Home::Configured()).Erase(arguments.workload);
  return Print(arguments.json ? "{}\n" : arguments.workload + " is deleted, with its results\n");
}

}  // namespace hone::cli
