#include "client/cpp/daemon_link.h"

#include <unistd.h>

#include "absl/time/clock.h"
#include "client/cpp/starter.h"
#include "client/rpc/local_workload.h"
#include "core/base/status.h"
#include "core/workload/device_identity.h"
#include "core/workload/planning/planner.h"

namespace hone::library {
namespace {

constexpr int kMostReportsInABatch = 1000;
constexpr absl::Duration kLastCallsPatience = absl::Milliseconds(500);

std::string DeviceText(const v1::Device& device) {
  return absl::StrCat(
      device.name(), " (", device.platform(), ", ",
      // A client that is given binaries has no compiler, whose version follows a comma.
      LanguageOf(device.language()).has_binaries
          ? device.driver_version().substr(0, device.driver_version().find(','))
          : device.driver_version(),
      ")");
}

}  // namespace

absl::StatusOr<rpc::Client> DaemonLink::Connection(bool fresh) {
  const std::scoped_lock lock(mutex_);
  const absl::Duration patience = std::min(kCallPatience, last_deadline_ - absl::Now());
  if (patience <= absl::ZeroDuration()) return absl::CancelledError("the client is closing");
  if (fresh || !client_) {
    // Opened again each time, in case the home or the credentials have been replaced.
    HONE_ASSIGN_OR_RETURN(client_, rpc::Client::Open(address_, patience));
  }
  return *client_;
}

// A new channel connects at once, where gRPC's own retries would back off.
template <typename Body>
auto DaemonLink::Connected(const Body& body) -> decltype(body(std::declval<rpc::Client>())) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client current, Connection(/*fresh=*/false));
  if (auto result = body(current); !absl::IsUnavailable(result.status())) return result;
  HONE_ASSIGN_OR_RETURN(const rpc::Client fresh, Connection(/*fresh=*/true));
  return body(fresh);
}

template <typename Body>
auto DaemonLink::Started(const Body& body, bool may_start_daemon) -> decltype(Connected(body)) {
  auto result = Connected(body);
  if (!absl::IsUnavailable(result.status()) || !address_.is_own()) return result;
  if (!may_start_daemon) return At("run `hone start`", result.status());
  HONE_RETURN_IF_ERROR(StartDaemon(address_.home));
  return Connected(body);
}

// Asked before every use, since a restart that goes unnoticed can change the indices.
absl::StatusOr<std::string> DaemonLink::FindDevice(const rpc::Client& client) const {
  HONE_ASSIGN_OR_RETURN(const auto list,
                        client.Call<v1::ListDevicesResponse>(v1::ListDevicesRequest()));
  for (const v1::Device& device : list.devices()) {
    if (!device_.uuid().empty() && device.uuid() == device_.uuid() &&
        DeviceText(device) == DeviceText(device_))
      return absl::StrCat(device.index());
  }
  if (const auto reason = list.unavailable().find(LanguageOf(device_.language()).name);
      reason != list.unavailable().end())
    return FailedPrecondition("honed cannot use ", device_.name(), ". ", reason->second,
                              ". Then run `hone stop`, and try again");
  std::string others;
  // A program may have a part of the daemon's device, so one of the same name is the next best.
  std::string namesake;
  for (const v1::Device& device : list.devices()) {
    if (DeviceText(device) == DeviceText(device_)) {
      if (VariantOf(device) == VariantOf(device_)) return absl::StrCat(device.index());
      if (namesake.empty()) namesake = absl::StrCat(device.index());
    }
    absl::StrAppend(&others, others.empty() ? "" : ", ", DeviceText(device));
  }
  if (!namesake.empty()) return namesake;
  return absl::FailedPreconditionError(absl::StrCat(
      "honed does not see ", DeviceText(device_), "; it has ", others.empty() ? "none" : others,
      ". Run `hone stop`, so that it starts again with this program's drivers"));
}

absl::StatusOr<DaemonLink::KnownWorkload> DaemonLink::FindWorkload(const std::string& workload) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = workloads_.find(workload); found != workloads_.end()) {
      return found->second;
    }
  }
  HONE_ASSIGN_OR_RETURN(const rpc::LocalWorkload local, rpc::ReadIfPath(workload));
  return KnownWorkload{.bundle = local.bundle};
}

absl::StatusOr<v1::GetBestResponse> DaemonLink::GetBest(const v1::StudySelector& selector,
                                                        bool may_start_daemon,
                                                        v1::GetBestRequest request) {
  const std::string& workload = selector.workload();
  request.set_plan_version(kPlanVersion);
  request.set_with_binaries(!request.no_tune());
  request.set_with_unchecked_binary(runs_unchecked_);
  v1::StudySelector& study = *request.mutable_study() = selector;
  HONE_ASSIGN_OR_RETURN(KnownWorkload known, FindWorkload(workload));
  const auto ask = [&](const rpc::Client& client) -> absl::StatusOr<v1::GetBestResponse> {
    HONE_ASSIGN_OR_RETURN(*study.mutable_device(), FindDevice(client));
    if (!known.id.empty()) {
      study.set_workload(known.id);
      auto best = client.Call<v1::GetBestResponse>(request);
      if (!absl::IsNotFound(best.status())) return best;
    }
    HONE_ASSIGN_OR_RETURN(*study.mutable_workload(),
                          client.Register(workload, known.bundle.get(), rpc::Naming::kKeep));
    return client.Call<v1::GetBestResponse>(request);
  };
  absl::StatusOr<v1::GetBestResponse> best = Started(ask, may_start_daemon);
  if (!best.ok()) return best;
  if (const v1::Workload& found = best->study().workload(); !Runs(device_, found.language())) {
    return Invalid(found.name(), " is written in ", LanguageOf(found.language()).title,
                   ", but this client is ", LanguageOf(device_.language()).title, "'s");
  }
  known.id = best->study().workload().id();
  const std::scoped_lock lock(mutex_);
  workloads_[workload] = std::move(known);
  return best;
}

absl::StatusOr<std::shared_ptr<const Workload>> DaemonLink::GetWorkload(const std::string& workload,
                                                                        bool may_start_daemon) {
  HONE_ASSIGN_OR_RETURN(const rpc::LocalWorkload local, rpc::ReadIfPath(workload));
  if (local.parsed != nullptr) return local.parsed;
  return Started([&](const rpc::Client& client) { return rpc::FetchWorkload(client, workload); },
                 may_start_daemon);
}

absl::StatusOr<v1::GetProfileResponse> DaemonLink::GetProfile(const v1::StudySelector& selector,
                                                              bool may_start_daemon) {
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse best, GetBest(selector, may_start_daemon));
  v1::GetProfileRequest request;
  v1::StudySelector& study = *request.mutable_study() = selector;
  study.set_workload(best.study().workload().id());
  study.set_device(absl::StrCat(best.study().device().index()));
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, rpc::Client::Open(address_));
  return client.Call<v1::GetProfileResponse>(request);
}

absl::StatusOr<std::string> DaemonLink::RegisterConstants(
    const v1::StudySelector& selector, const std::map<std::string, std::string>& constants) {
  v1::StudySelector study = selector;
  HONE_ASSIGN_OR_RETURN(const KnownWorkload known, FindWorkload(selector.workload()));
  study.set_workload(known.id);
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, rpc::Client::Open(address_));
  HONE_ASSIGN_OR_RETURN(*study.mutable_device(), FindDevice(client));
  return client.RegisterConstants(study, constants);
}

absl::StatusOr<v1::GetRangeResponse> DaemonLink::GetRange(const v1::StudySelector& selector,
                                                          uint64_t known_revision) {
  v1::GetRangeRequest request;
  request.set_with_selector(true);
  request.set_known_revision(known_revision);
  v1::StudySelector& study = *request.mutable_study() = selector;
  HONE_ASSIGN_OR_RETURN(const KnownWorkload known, FindWorkload(selector.workload()));
  study.set_workload(known.id);
  return Connected([&](const rpc::Client& client) -> absl::StatusOr<v1::GetRangeResponse> {
    HONE_ASSIGN_OR_RETURN(*study.mutable_device(), FindDevice(client));
    return client.Call<v1::GetRangeResponse>(request);
  });
}

absl::StatusOr<v1::ReportTimingsResponse> DaemonLink::Report(
    const std::vector<v1::TimingReport>& reports) {
  return Connected([&](const rpc::Client& client) -> absl::StatusOr<v1::ReportTimingsResponse> {
    HONE_ASSIGN_OR_RETURN(const std::string device, FindDevice(client));
    v1::ReportTimingsResponse all;
    size_t sent = 0;
    do {
      v1::ReportTimingsRequest request;
      request.set_process_id(getpid());
      for (; sent < reports.size() && request.reports_size() < kMostReportsInABatch; ++sent) {
        v1::StudySelector& study = *(*request.add_reports() = reports[sent]).mutable_study();
        study.set_device(device);
        const std::scoped_lock lock(mutex_);
        study.set_workload(workloads_.at(study.workload()).id);
      }
      HONE_ASSIGN_OR_RETURN(const auto receipts, client.Call<v1::ReportTimingsResponse>(request));
      all.MergeFrom(receipts);
    } while (sent < reports.size());
    return all;
  });
}

void DaemonLink::CancelCalls() {
  const std::scoped_lock lock(mutex_);
  last_deadline_ = absl::Now() + kLastCallsPatience;
  if (client_) client_->Cancel();
  client_.reset();
}

}  // namespace hone::library
