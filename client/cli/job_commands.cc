// hone jobs and hone cancel.

#include "client/cli/command.h"
#include "client/cli/daemon_control.h"
#include "client/cli/result_text.h"

namespace hone::cli {

absl::Status JobsCommand(Command& command) {
  bool all = false;
  command.add_flag("--all", all, "Add those that ended last");
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  v1::ListJobsRequest request;
  request.set_with_ended(all);
  HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::ListJobsResponse>(request));
  return command.Show(response, JobsText(response));
}

absl::Status CancelCommand(Command& command) {
  std::vector<int64_t> ids;
  bool all = false;
  command.add_option("JOB", ids, "A number from `hone jobs`");
  command.add_flag("--all", all, "Stop every job");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  if (ids.empty() != all)
    return Invalid("give the jobs' numbers, as `hone jobs` shows them, or --all");
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  if (all) {
    HONE_ASSIGN_OR_RETURN(auto listed, client.Call<v1::ListJobsResponse>(v1::ListJobsRequest()));
    // Cancel the last job first, so that no queued job starts in the place of a cancelled one.
    for (const v1::Job& job : listed.jobs()) ids.insert(ids.begin(), job.id());
  }
  v1::ListJobsResponse ended;
  for (const int64_t id : ids) {
    v1::CancelJobRequest request;
    request.set_job_id(id);
    HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::CancelJobResponse>(request));
    *ended.add_jobs() = response.job();
  }
  return command.Show(ended, JobsText(ended));
}

}  // namespace hone::cli
