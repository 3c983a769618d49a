#include "daemon/service/service.h"

#include <utility>

#include "core/base/text.h"
#include "daemon/service/query_pool.h"
#include "daemon/service/streams.h"
#include "daemon/store/backup.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone {
namespace {

// An error travels in a header. Clients accept 8 KiB of those, and a byte may take three there.
constexpr size_t kMaxErrorBytes = 2400;
constexpr size_t kExportPieceBytes = 1 << 20;
constexpr size_t kMostStreams = 256;
constexpr int kQueryThreads = 8;
constexpr size_t kMostWaitingQueries = 1024;
constexpr absl::Duration kStallPatience = absl::Seconds(60);

using grpc::ServerContext;

bool IsLocal(const ServerContext& context) { return !context.peer().starts_with("ipv"); }

// Abseil's codes are gRPC's.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  std::string message(status.message());
  if (message.size() > kMaxErrorBytes) message = message.substr(0, kMaxErrorBytes) + "...";
  return {static_cast<grpc::StatusCode>(status.code()), ValidUtf8(message)};
}

template <typename Response>
grpc::Status Respond(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return ToGrpc(result.status());
  *response = *std::move(result);
  return grpc::Status::OK;
}

// Gives the next message, or false at the end of the stream.
template <typename Request>
auto Reading(const Streams::Transfer& transfer, ServerContext* context,
             grpc::ServerReader<Request>* reader) {
  return [&transfer, context, reader](Request& request) -> absl::StatusOr<bool> {
    if (transfer([&] { return reader->Read(&request); })) return true;
    if (context->IsCancelled()) return absl::CancelledError("the call broke off");
    return false;
  };
}

template <typename Response>
auto Writing(const Streams::Transfer& transfer, grpc::ServerWriter<Response>* writer) {
  return [&transfer, writer](const Response& response) {
    return transfer([&] { return writer->Write(response); });
  };
}

template <typename Response>
ByteSink Sending(const Streams::Transfer& transfer, grpc::ServerWriter<Response>* writer) {
  return [write = Writing(transfer, writer)](const std::string& bytes) {
    Response response;
    for (size_t offset = 0; offset < bytes.size(); offset += kExportPieceBytes) {
      response.set_content(bytes.substr(offset, kExportPieceBytes));
      if (!write(response)) return absl::CancelledError("the call broke off");
    }
    return absl::OkStatus();
  };
}

class Service final : public v1::Hone::WithCallbackMethod_GetBest<v1::Hone::Service> {
 public:
  Service(ServiceParts calls, Refusals& refusals) : calls_(std::move(calls)), refusals_(refusals) {}

  grpc::Status RegisterWorkload(ServerContext* context,
                                grpc::ServerReader<v1::RegisterWorkloadRequest>* reader,
                                v1::RegisterWorkloadResponse* response) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      HONE_ASSIGN_OR_RETURN(*response,
                            calls_.handlers.RegisterWorkload(Reading(transfer, context, reader)));
      return absl::OkStatus();
    });
  }

  grpc::Status ListWorkloads(ServerContext* /*context*/, const v1::ListWorkloadsRequest* request,
                             v1::ListWorkloadsResponse* response) override {
    return Respond(calls_.handlers.ListWorkloads(*request), response);
  }

  grpc::Status ForgetWorkload(ServerContext* /*context*/, const v1::ForgetWorkloadRequest* request,
                              v1::ForgetWorkloadResponse* /*response*/) override {
    return ToGrpc(calls_.handlers.ForgetWorkload(*request));
  }

  grpc::Status CheckWorkload(ServerContext* /*context*/, const v1::CheckWorkloadRequest* request,
                             v1::CheckWorkloadResponse* response) override {
    return Respond(calls_.handlers.CheckWorkload(*request), response);
  }

  grpc::Status ListDevices(ServerContext* /*context*/, const v1::ListDevicesRequest* request,
                           v1::ListDevicesResponse* response) override {
    return Respond(calls_.handlers.ListDevices(*request), response);
  }

  grpc::Status GetDevice(ServerContext* /*context*/, const v1::GetDeviceRequest* request,
                         v1::GetDeviceResponse* response) override {
    return Respond(calls_.handlers.GetDevice(*request), response);
  }

  grpc::Status Tune(ServerContext* context, const v1::TuneRequest* request,
                    grpc::ServerWriter<v1::TuneResponse>* writer) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      return calls_.handlers.Tune(*request, Writing(transfer, writer),
                                  [&] { return context->IsCancelled(); });
    });
  }

  // This one runs on gRPC's own threads, which is quicker but must never wait.
  grpc::ServerUnaryReactor* GetBest(grpc::CallbackServerContext* context,
                                    const v1::GetBestRequest* request,
                                    v1::GetBestResponse* response) override {
    grpc::ServerUnaryReactor* const reactor = context->DefaultReactor();
    // The server's shutdown waits for Finish().
    const auto answer = [=, this] {
      reactor->Finish(context->IsCancelled() ? grpc::Status::CANCELLED
                                             : ToGrpc(calls_.queries.GetBest(*request, *response)));
    };
    if (calls_.queries.GetBestAtOnce(*request, *response)) {
      reactor->Finish(grpc::Status::OK);
    } else if (!waiting_queries_.Submit(answer)) {
      constexpr const char* kCause = "too many queries are waiting for the database";
      refusals_.Note(Refusals::kCapacity, kCause);
      reactor->Finish({grpc::StatusCode::RESOURCE_EXHAUSTED, kCause});
    }
    return reactor;
  }

  grpc::Status WatchBest(ServerContext* context, const v1::GetBestRequest* request,
                         grpc::ServerWriter<v1::GetBestResponse>* writer) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      return calls_.queries.WatchBest(*request, Writing(transfer, writer),
                                      [&] { return context->IsCancelled(); });
    });
  }

  grpc::Status ReportTimings(ServerContext* context, const v1::ReportTimingsRequest* request,
                             v1::ReportTimingsResponse* response) override {
    return Respond(calls_.queries.ReportTimings(*request, IsLocal(*context)), response);
  }

  grpc::Status ListTrials(ServerContext* /*context*/, const v1::ListTrialsRequest* request,
                          v1::ListTrialsResponse* response) override {
    return Respond(calls_.handlers.ListTrials(*request), response);
  }

  // It may hold its thread for as long as a stream does.
  grpc::Status GetProfile(ServerContext* context, const v1::GetProfileRequest* request,
                          v1::GetProfileResponse* response) override {
    return Stream(context, [&](const Streams::Transfer& /*transfer*/) {
      HONE_ASSIGN_OR_RETURN(
          *response, calls_.profiler.GetProfile(*request, [&] { return context->IsCancelled(); }));
      return absl::OkStatus();
    });
  }

  grpc::Status ListPromotions(ServerContext* /*context*/, const v1::ListPromotionsRequest* request,
                              v1::ListPromotionsResponse* response) override {
    return Respond(calls_.handlers.ListPromotions(*request), response);
  }

  grpc::Status ListWinners(ServerContext* /*context*/, const v1::ListWinnersRequest* request,
                           v1::ListWinnersResponse* response) override {
    return Respond(calls_.handlers.ListWinners(*request), response);
  }

  grpc::Status ListJobs(ServerContext* /*context*/, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Respond(calls_.handlers.ListJobs(*request), response);
  }

  grpc::Status CancelJob(ServerContext* /*context*/, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override {
    return Respond(calls_.handlers.CancelJob(*request), response);
  }

  // It may wait for the device, and so hold its thread for as long as a stream does.
  grpc::Status Pin(ServerContext* context, const v1::PinRequest* request,
                   v1::PinResponse* response) override {
    return Stream(context, [&](const Streams::Transfer& /*transfer*/) {
      HONE_ASSIGN_OR_RETURN(*response,
                            calls_.shipping.Pin(*request, [&] { return context->IsCancelled(); }));
      return absl::OkStatus();
    });
  }

  grpc::Status Unpin(ServerContext* /*context*/, const v1::UnpinRequest* request,
                     v1::UnpinResponse* response) override {
    return Respond(calls_.shipping.Unpin(*request), response);
  }

  grpc::Status Export(ServerContext* context, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportResponse>* writer) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      return calls_.shipping.Export(*request, Writing(transfer, writer), Sending(transfer, writer));
    });
  }

  grpc::Status ExportHeader(ServerContext* context, const v1::ExportHeaderRequest* request,
                            grpc::ServerWriter<v1::ExportResponse>* writer) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      return calls_.shipping.ExportHeader(*request, Sending(transfer, writer));
    });
  }

  grpc::Status Import(ServerContext* context, grpc::ServerReader<v1::ImportRequest>* reader,
                      v1::ImportResponse* response) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      bool replace_names = false;
      const auto source = [&, read = Reading(transfer, context, reader)](std::string& piece) {
        v1::ImportRequest request;
        absl::StatusOr<bool> more = read(request);
        piece.swap(*request.mutable_content());
        replace_names = replace_names || request.replace_names();
        return more;
      };
      HONE_ASSIGN_OR_RETURN(const Archive archive, calls_.shipping.Receive(source));
      HONE_ASSIGN_OR_RETURN(*response, calls_.shipping.Import(archive, replace_names));
      return absl::OkStatus();
    });
  }

  grpc::Status GetStatus(ServerContext* /*context*/, const v1::GetStatusRequest* /*request*/,
                         v1::GetStatusResponse* response) override {
    return Respond(calls_.monitor.GetStatus(), response);
  }

  grpc::Status Diagnose(ServerContext* context, const v1::DiagnoseRequest* /*request*/,
                        v1::DiagnoseResponse* response) override {
    return Stream(context, [&](const Streams::Transfer& /*transfer*/) {
      *response = calls_.doctor.Diagnose();
      return absl::OkStatus();
    });
  }

  grpc::Status Backup(ServerContext* context, const v1::BackupRequest* /*request*/,
                      grpc::ServerWriter<v1::BackupResponse>* writer) override {
    return Stream(context, [&](const Streams::Transfer& transfer) {
      return BackUpDatabase(calls_.monitor.database_file, Sending(transfer, writer));
    });
  }

  grpc::Status Stop(ServerContext* /*context*/, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    calls_.request_stop();
    return grpc::Status::OK;
  }

 private:
  grpc::Status Stream(ServerContext* context,
                      const std::function<absl::Status(const Streams::Transfer&)>& body) {
    bool admitted = false;
    const absl::Status status = (IsLocal(*context) ? local_streams_ : remote_streams_)
                                    .Run([context] { context->TryCancel(); },
                                         [&](const Streams::Transfer& transfer) {
                                           admitted = true;
                                           return body(transfer);
                                         });
    if (!admitted) refusals_.Note(Refusals::kCapacity, std::string(status.message()));
    return ToGrpc(status);
  }

  const ServiceParts calls_;
  Refusals& refusals_;
  QueryPool waiting_queries_{kQueryThreads, kMostWaitingQueries};
  // Apart, so that no caller over TCP can keep the owner out.
  Streams local_streams_{kMostStreams, kStallPatience};
  Streams remote_streams_{kMostStreams, kStallPatience};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(ServiceParts calls, Refusals& refusals) {
  return std::make_unique<Service>(std::move(calls), refusals);
}

}  // namespace hone
