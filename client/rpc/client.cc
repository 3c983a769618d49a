#include "client/rpc/client.h"

#include <grpc/support/log.h>

#include <mutex>
#include <set>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "client/rpc/route.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/manifest/t1_reader.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone::rpc {
namespace {

using Stub = v1::Hone::Stub;

constexpr size_t kChunkBytes = 2 << 20;
constexpr int kPageSize = 1000;

}  // namespace

struct Client::Connection {
  Route route;
  absl::Duration patience;
  std::unique_ptr<Stub> stub;
  mutable std::mutex mutex;
  mutable std::set<grpc::ClientContext*> under_way;
  bool cancelled = false;

  // A call's context, with the deadline, and within the reach of Cancel.
  struct Context : grpc::ClientContext {
    explicit Context(const Connection& owner) : connection(owner) {
      set_deadline(absl::ToChronoTime(absl::Now() + connection.patience));
      const std::scoped_lock lock(connection.mutex);
      connection.under_way.insert(this);
      if (connection.cancelled) TryCancel();
    }
    ~Context() {
      const std::scoped_lock lock(connection.mutex);
      connection.under_way.erase(this);
    }

    const Connection& connection;
  };

  absl::Status Translate(const grpc::Status& status) const {
    absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    if (!absl::IsUnavailable(result) && !absl::IsDeadlineExceeded(result)) return result;
    return {result.code(), route.Unreachable(std::string(result.message()))};
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    Context context(*this);
    Response response;
    HONE_RETURN_IF_ERROR(Translate(((*stub).*method)(&context, request, &response)));
    return response;
  }

  template <typename Request, typename Response>
  absl::Status Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, const Take<Response>& take) const {
    Context context(*this);
    const auto reader = ((*stub).*method)(&context, request);
    absl::Status status;
    for (Response response; status.ok() && reader->Read(&response);) status = take(response);
    if (!status.ok()) context.TryCancel();
    status.Update(Translate(reader->Finish()));
    return status;
  }

  // The first page, with the `items` of all the later ones appended.
  template <typename Request, typename Response, typename Items>
  absl::StatusOr<Response> CallPaged(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                  const Request&, Response*),
                                     Request request, Items* (Response::*items)()) const {
    request.set_page_size(kPageSize);
    HONE_ASSIGN_OR_RETURN(Response all, Call(method, request));
    while (!all.next_page_token().empty()) {
      request.set_page_token(all.next_page_token());
      HONE_ASSIGN_OR_RETURN(Response page, Call(method, request));
      (all.*items)()->MergeFrom(*(page.*items)());
      all.set_next_page_token(page.next_page_token());
    }
    return all;
  }
};

absl::StatusOr<Client> Client::Open(const Address& address, absl::Duration patience) {
  HONE_ASSIGN_OR_RETURN(Route route, Route::Open(address));
  std::unique_ptr<Stub> stub = v1::Hone::NewStub(route.channel());
  return Client(
      std::shared_ptr<Connection>(new Connection{std::move(route), patience, std::move(stub)}));
}

absl::StatusOr<v1::Workload> Client::Register(const Bundle& bundle, Naming naming) const {
  Connection::Context context(*connection_);
  v1::RegisterWorkloadResponse response;
  const auto writer = connection_->stub->RegisterWorkload(&context, &response);
  v1::RegisterWorkloadRequest request;
  request.set_manifest_path(ValidUtf8(bundle.manifest_path));
  request.set_keep_name(naming == Naming::kKeep);
  v1::FileChunk& chunk = *request.add_chunks();
  for (const auto& [path, content] : bundle.files) {
    chunk.set_path(ValidUtf8(path));
    size_t offset = 0;
    do {
      chunk.set_content(content.substr(offset, kChunkBytes));
      offset += kChunkBytes;
    } while (writer->Write(request) && offset < content.size());
  }
  writer->WritesDone();
  HONE_RETURN_IF_ERROR(connection_->Translate(writer->Finish()));
  return response.workload();
}

absl::Status Client::Forget(const std::string& name, bool unless_pinned) const {
  v1::ForgetWorkloadRequest request;
  request.set_unless_pinned(unless_pinned);
  request.set_name(ValidUtf8(name));
  return connection_->Call(&Stub::ForgetWorkload, request).status();
}

absl::StatusOr<v1::ListWorkloadsResponse> Client::ListWorkloads() const {
  return connection_->CallPaged(&Stub::ListWorkloads, v1::ListWorkloadsRequest(),
                                &v1::ListWorkloadsResponse::mutable_workloads);
}

absl::StatusOr<v1::CheckWorkloadResponse> Client::CheckWorkload(
    const v1::CheckWorkloadRequest& request) const {
  return connection_->Call(&Stub::CheckWorkload, request);
}

absl::StatusOr<v1::ListDevicesResponse> Client::ListDevices() const {
  return connection_->Call(&Stub::ListDevices, v1::ListDevicesRequest());
}

absl::StatusOr<v1::Device> Client::GetDevice(const std::string& selector) const {
  v1::GetDeviceRequest request;
  request.set_device(selector);
  HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse response,
                        connection_->Call(&Stub::GetDevice, request));
  return response.device();
}

absl::StatusOr<v1::TuneResponse> Client::Tune(
    const v1::TuneRequest& request,
    const std::function<void(const v1::TuneResponse&)>& on_event) const {
  v1::TuneResponse last;
  const Take<v1::TuneResponse> take = [&](const v1::TuneResponse& event) {
    on_event(last = event);
    return absl::OkStatus();
  };
  HONE_RETURN_IF_ERROR(connection_->Stream(&Stub::Tune, request, take));
  return last;
}

absl::StatusOr<v1::GetBestResponse> Client::GetBest(const v1::GetBestRequest& request) const {
  return connection_->Call(&Stub::GetBest, request);
}

absl::Status Client::WatchBest(const v1::GetBestRequest& request,
                               const Take<v1::GetBestResponse>& take) const {
  return connection_->Stream(&Stub::WatchBest, request, take);
}

absl::StatusOr<v1::GetProfileResponse> Client::GetProfile(
    const v1::GetProfileRequest& request) const {
  return connection_->Call(&Stub::GetProfile, request);
}

absl::StatusOr<v1::ListPromotionsResponse> Client::ListPromotions(
    const v1::StudySelector& study) const {
  v1::ListPromotionsRequest request;
  *request.mutable_study() = study;
  return connection_->CallPaged(&Stub::ListPromotions, request,
                                &v1::ListPromotionsResponse::mutable_promotions);
}

absl::StatusOr<v1::ListWinnersResponse> Client::ListWinners(
    const v1::ListWinnersRequest& request) const {
  return connection_->Call(&Stub::ListWinners, request);
}

absl::StatusOr<v1::PinResponse> Client::Pin(const v1::StudySelector& study,
                                            std::optional<int64_t> trial_id) const {
  v1::PinRequest request;
  *request.mutable_study() = study;
  if (trial_id) request.set_trial_id(*trial_id);
  return connection_->Call(&Stub::Pin, request);
}

absl::StatusOr<v1::UnpinResponse> Client::Unpin(const v1::StudySelector& study) const {
  v1::UnpinRequest request;
  *request.mutable_study() = study;
  return connection_->Call(&Stub::Unpin, request);
}

absl::StatusOr<v1::ListJobsResponse> Client::ListJobs(bool with_ended) const {
  v1::ListJobsRequest request;
  request.set_with_ended(with_ended);
  return connection_->Call(&Stub::ListJobs, request);
}

absl::StatusOr<v1::Job> Client::CancelJob(int64_t id) const {
  v1::CancelJobRequest request;
  request.set_job_id(id);
  HONE_ASSIGN_OR_RETURN(const v1::CancelJobResponse response,
                        connection_->Call(&Stub::CancelJob, request));
  return response.job();
}

absl::Status Client::Export(const v1::ExportRequest& request,
                            const Take<v1::ExportResponse>& take) const {
  return connection_->Stream(&Stub::Export, request, take);
}

absl::Status Client::ExportHeader(const v1::ExportHeaderRequest& request,
                                  const Take<v1::ExportResponse>& take) const {
  return connection_->Stream(&Stub::ExportHeader, request, take);
}

absl::StatusOr<v1::ImportResponse> Client::Import(std::istream& archive, Naming naming) const {
  Connection::Context context(*connection_);
  v1::ImportResponse response;
  const auto writer = connection_->stub->Import(&context, &response);
  v1::ImportRequest request;
  request.set_replace_names(naming == Naming::kReplace);
  std::string& piece = *request.mutable_content();
  do {
    piece.resize(kChunkBytes);
    piece.resize(archive.read(piece.data(), kChunkBytes).gcount());
  } while (writer->Write(request) && archive);
  writer->WritesDone();
  HONE_RETURN_IF_ERROR(connection_->Translate(writer->Finish()));
  return response;
}

absl::StatusOr<v1::ListTrialsResponse> Client::ListTrials(const v1::StudySelector& study) const {
  v1::ListTrialsRequest request;
  *request.mutable_study() = study;
  return connection_->CallPaged(&Stub::ListTrials, request,
                                &v1::ListTrialsResponse::mutable_trials);
}

absl::StatusOr<v1::ReportTimingsResponse> Client::ReportTimings(
    const v1::ReportTimingsRequest& request) const {
  return connection_->Call(&Stub::ReportTimings, request);
}

absl::StatusOr<v1::GetStatusResponse> Client::GetStatus() const {
  return connection_->Call(&Stub::GetStatus, v1::GetStatusRequest());
}

absl::StatusOr<v1::DiagnoseResponse> Client::Diagnose() const {
  return connection_->Call(&Stub::Diagnose, v1::DiagnoseRequest());
}

absl::Status Client::Backup(const Take<v1::BackupResponse>& take) const {
  return connection_->Stream(&Stub::Backup, v1::BackupRequest(), take);
}

absl::Status Client::Stop() const {
  return connection_->Call(&Stub::Stop, v1::StopRequest()).status();
}

void Client::Cancel() const {
  const std::scoped_lock lock(connection_->mutex);
  connection_->cancelled = true;
  for (grpc::ClientContext* const context : connection_->under_way) context->TryCancel();
}

void SilenceGrpc() {
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
}

// A file that merely shares a workload's name, such as a program "sgemm", is not its manifest.
bool IsPath(const std::string& workload) {
  std::error_code ignored;
  return absl::StrContains(workload, '/') || absl::EndsWithIgnoreCase(workload, ".toml") ||
         IsT1(workload) || workload == "." ||
         std::filesystem::exists(std::filesystem::path(workload) / kManifestName, ignored);
}

}  // namespace hone::rpc
