#include "client/cli/commands.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/cli/client.h"
#include "client/cli/listings.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/result_text.h"
#include "daemon/status/status.h"
#include "daemon/workload/describe.h"
#include "daemon/workload/durations.h"
#include "daemon/workload/manifest.h"
#include "daemon/workload/text.h"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

// A file that merely shares a workload's name, such as a program "sgemm", is not its manifest.
bool IsPath(const std::string& workload) {
  std::error_code ignored;
  return absl::StrContains(workload, '/') || absl::EndsWithIgnoreCase(workload, ".toml") ||
         workload == "." || fs::exists(fs::path(workload) / kManifestName, ignored);
}

absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments) {
  Sizes sizes;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    const std::string where = "--size " + assignment;
    if (sides.size() != 2) return Invalid(where, ": write NAME=VALUE, as in --size n=4096");
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sizes.contains(name)) return Invalid(where, ": ", name, " is given twice");
    HONE_ASSIGN_OR_RETURN(expr::Expression expression,
                          At(where, expr::Expression::Parse(sides[1], {})));
    const Formula formula{std::move(expression), where};
    HONE_ASSIGN_OR_RETURN(sizes[name], formula.Count({}, INT64_MIN));
  }
  return sizes;
}

absl::StatusOr<google::protobuf::Duration> ParseTime(const char* flag, const std::string& text) {
  absl::Duration time;
  if (absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time))
    return ToProto(time);
  return Invalid(flag, " ", text, ": write a time such as 500ms, 30s or 2m");
}

absl::StatusOr<v1::TuneOptions> ParseOptions(const Arguments& arguments) {
  v1::TuneOptions options;
  if (arguments.budget) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_budget(), ParseTime("--budget", *arguments.budget));
  }
  if (arguments.timeout) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_timeout(), ParseTime("--timeout", *arguments.timeout));
  }
  if (arguments.trials) options.set_trial_limit(*arguments.trials);
  if (arguments.seed) options.set_seed(*arguments.seed);
  v1::SearchMethod method = v1::SEARCH_METHOD_UNSPECIFIED;
  v1::SearchMethod_Parse("SEARCH_METHOD_" + absl::AsciiStrToUpper(arguments.search), &method);
  options.set_search(method);
  options.set_no_early_stop(arguments.no_early_stop);
  options.set_retry_failed(arguments.retry_failed);
  return options;
}

struct Target {
  Client client;
  v1::StudySelector study;
};

// Registers the workload if it is given by its path. A bad manifest starts no daemon.
absl::StatusOr<Target> Aim(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(arguments.sizes));
  v1::StudySelector study;
  study.set_workload(ValidUtf8(arguments.workload));
  study.mutable_sizes()->insert(sizes.begin(), sizes.end());
  study.set_device(ValidUtf8(arguments.device.value_or("")));
  study.set_cache_mode(arguments.warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  Files files = Files::OnDisk(arguments.workload);
  const bool is_path = IsPath(arguments.workload);
  if (is_path) HONE_RETURN_IF_ERROR(ReadManifest(files).status());
  HONE_ASSIGN_OR_RETURN(Client client, Client::Connect());
  if (is_path) {
    HONE_ASSIGN_OR_RETURN(const v1::Workload workload, client.Register(files.used()));
    study.set_workload(workload.id());
  }
  return Target{std::move(client), std::move(study)};
}

// A manifest is checked right here, so that checking it does not register it.
absl::StatusOr<v1::CheckWorkloadResponse> CheckManifest(const Arguments& arguments,
                                                        const Sizes& sizes) {
  Files files = Files::OnDisk(arguments.workload);
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload, ReadManifest(files));
  std::optional<v1::Device> device;
  if (arguments.device) {
    HONE_ASSIGN_OR_RETURN(const Client client, Client::Connect());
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
  HONE_ASSIGN_OR_RETURN(const Client client, Client::Connect());
  return client.CheckWorkload(request);
}

// Ending the process ends the call, and with it the job.
extern "C" void OnInterrupt(int signal) {
  constexpr std::string_view kMessage =
      "\nhone: cancelled; what was measured is kept. `hone tune` goes on from it, and with "
      "--trials 0 confirms the best so far\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + signal);
}

}  // namespace

absl::Status Tune(const Arguments& arguments) {
  v1::TuneRequest request;
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), ParseOptions(arguments));
  HONE_ASSIGN_OR_RETURN(const Target target, Aim(arguments));
  *request.mutable_study() = target.study;
  std::ignore = std::signal(SIGINT, OnInterrupt);
  const auto follow = [&] {
    ProgressView view;
    return target.client.Tune(request, [&](const v1::TuneResponse& event) {
      if (event.has_accepted()) view.Show(event.accepted());
      if (event.has_progress()) view.Show(event.progress());
    });
  };
  HONE_ASSIGN_OR_RETURN(const v1::TuneResult result, follow());
  return arguments.json ? PrintJson(result) : Print("\n" + TuneText(result));
}

absl::Status Best(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, Aim(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse response, target.client.GetBest(target.study));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(BestText(response.study(), response.best()));
}

absl::Status Trials(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Target target, Aim(arguments));
  HONE_ASSIGN_OR_RETURN(const v1::ListTrialsResponse response,
                        target.client.ListTrials(target.study));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(TrialsText(response, arguments.all));
}

absl::Status Check(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(arguments.sizes));
  HONE_ASSIGN_OR_RETURN(
      const v1::CheckWorkloadResponse response,
      (IsPath(arguments.workload) ? CheckManifest : CheckNamed)(arguments, sizes));
  PrintNotices(response.notices());
  return arguments.json ? PrintJson(response) : Print(CheckText(response));
}

absl::Status Devices(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Client client, Client::Connect());
  HONE_ASSIGN_OR_RETURN(const v1::ListDevicesResponse response, client.ListDevices());
  PrintNotices(response.notices());
  if (arguments.json) return PrintJson(response);
  return Print(response.devices().empty() ? "" : DevicesText(response));
}

absl::Status Workloads(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Client client, Client::Connect());
  HONE_ASSIGN_OR_RETURN(const v1::ListWorkloadsResponse response, client.ListWorkloads());
  return arguments.json ? PrintJson(response) : Print(WorkloadsText(response));
}

absl::Status Stop(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(Home home, Home::Open());
  const bool running = home.Owner().has_value();
  if (running) HONE_RETURN_IF_ERROR(Client(std::move(home)).Stop());
  if (arguments.json) return PrintJson(v1::StopResponse());
  return Print(running ? "honed has stopped\n" : "honed is not running\n");
}

}  // namespace hone::cli
