// hone check, devices, workloads and forget.

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/compile_check.h"
#include "client/cli/daemon_control.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "client/rpc/local_workload.h"
#include "client/supervisor/launch_store.h"
#include "core/base/text.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

// A manifest is checked in this process, so that checking it does not register it.
absl::StatusOr<v1::CheckWorkloadResponse> CheckManifest(const StudyOptions& study,
                                                        const Sizes& sizes) {
  HONE_ASSIGN_OR_RETURN(const auto local, rpc::ReadIfPath(study.workload, study.dialect));
  if (!study.device) return CountCandidates(local.parsed, sizes, std::nullopt);
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  v1::GetDeviceRequest request;
  request.set_device(ValidUtf8(*study.device));
  request.set_language(local.parsed->language);
  HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::GetDeviceResponse>(request));
  return CountCandidates(local.parsed, sizes, response.device());
}

absl::StatusOr<v1::CheckWorkloadResponse> CheckNamed(const StudyOptions& study,
                                                     const Sizes& sizes) {
  v1::CheckWorkloadRequest request;
  request.set_workload(ValidUtf8(study.workload));
  request.mutable_sizes()->insert(sizes.begin(), sizes.end());
  if (study.device) request.set_device(ValidUtf8(*study.device));
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  return client.Call<v1::CheckWorkloadResponse>(request);
}

absl::StatusOr<v1::CheckWorkloadResponse> CheckFor(const std::string& architecture,
                                                   const StudyOptions& study, const Sizes& sizes) {
  if (study.device) return Invalid("--compile needs no device; leave out --device");
  HONE_ASSIGN_OR_RETURN(rpc::LocalWorkload local, rpc::ReadIfPath(study.workload, study.dialect));
  if (local.parsed == nullptr) {
    HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
    HONE_ASSIGN_OR_RETURN(local.parsed, rpc::FetchWorkload(client, study.workload));
  }
  return CheckByCompiling(local.parsed, sizes, architecture);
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

}  // namespace

absl::Status CheckCommand(Command& command) {
  StudyOptions study;
  study.AddWorkloadOptions(command);
  std::optional<std::string> architecture;
  command
      .add_option("--compile", architecture,
                  "Also compile a sample of CUDA candidates, as for sm_90a; needs no GPU")
      ->type_name("ARCH");
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(study.sizes));
  const auto check = rpc::IsPath(study.workload) ? CheckManifest : CheckNamed;
  HONE_ASSIGN_OR_RETURN(const v1::CheckWorkloadResponse response,
                        architecture ? CheckFor(*architecture, study, sizes) : check(study, sizes));
  PrintNotices(response.notices());
  return command.Show(response, CheckText(response));
}

absl::Status DevicesCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const v1::ListDevicesRequest request;
  HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::ListDevicesResponse>(request));
  PrintNotices(response.notices());
  return command.Show(response, response.devices().empty() ? "" : DevicesText(response));
}

absl::Status WorkloadsCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const v1::ListWorkloadsRequest request;
  HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::ListWorkloadsResponse>(request));
  return command.Show(response, WorkloadsText(response));
}

absl::Status ForgetCommand(Command& command) {
  std::string name;
  command.add_option("NAME", name, "From `hone workloads`")->required();
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  v1::ForgetWorkloadRequest request;
  request.set_name(ValidUtf8(name));
  HONE_RETURN_IF_ERROR(client.Call<v1::ForgetWorkloadResponse>(request).status());
  // Otherwise `hone run` would go on applying the workload's winner while no daemon runs.
  supervisor::LaunchStore(Home::Configured()).Erase(name);
  return command.Show(name + " is deleted, with its results\n");
}

}  // namespace hone::cli
