#include "daemon/service/service.h"

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "core/base/status.h"
#include "core/base/text.h"
#include "daemon/service/stream_limiter.h"
#include "daemon/store/backup.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone {
namespace {

// An error travels in a header. Clients accept 8 KiB of those, and a byte may take three there.
constexpr size_t kMaxErrorBytes = 2400;
constexpr size_t kExportPieceBytes = 1 << 20;
constexpr size_t kMostStreams = 256;
constexpr int kQueryThreads = 8;
constexpr int kMostWaitingQueries = 1024;
constexpr absl::Duration kStallTimeout = absl::Seconds(60);

using grpc::ServerContext;
using Transfer = StreamLimiter::Transfer;

bool IsLocal(const ServerContext& context) { return !context.peer().starts_with("ipv"); }

// Abseil's codes are gRPC's.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  std::string message(status.message());
  if (message.size() > kMaxErrorBytes) message = message.substr(0, kMaxErrorBytes) + "...";
  return {static_cast<grpc::StatusCode>(status.code()), ValidUtf8(message)};
}

template <typename Response>
absl::Status MoveInto(Response* response, absl::StatusOr<Response> result) {
  HONE_ASSIGN_OR_RETURN(*response, std::move(result));
  return absl::OkStatus();
}

auto CallerLeft(ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

// Returns a function that reads the next message, and gives false at the end of the stream.
template <typename Request>
auto Reading(const Transfer& transfer, ServerContext* context,
             grpc::ServerReader<Request>* reader) {
  return [&transfer, context, reader](Request& request) -> absl::StatusOr<bool> {
    if (transfer([&] { return reader->Read(&request); })) return true;
    if (context->IsCancelled()) return absl::CancelledError("the call broke off");
    return false;
  };
}

template <typename Response>
auto Writing(const Transfer& transfer, grpc::ServerWriter<Response>* writer) {
  return [&transfer, writer](const Response& response) {
    return transfer([&] { return writer->Write(response); });
  };
}

// Returns a sink that sends its bytes as the `content` of as many messages as they need.
template <typename Response>
ByteSink Sending(const Transfer& transfer, grpc::ServerWriter<Response>* writer) {
  return [write = Writing(transfer, writer)](const std::string& bytes) {
    Response response;
    for (size_t offset = 0; offset < bytes.size(); offset += kExportPieceBytes) {
      response.set_content(bytes.substr(offset, kExportPieceBytes));
      if (!write(response)) return absl::CancelledError("the call broke off");
    }
    return absl::OkStatus();
  };
}

// Defines a call that takes one message and gives one, by the Handlers method of the same name.
#define HONE_UNARY_CALL(Name)                                          \
  grpc::Status Name(ServerContext*, const v1::Name##Request* request,  \
                    v1::Name##Response* response) override {           \
    return ToGrpc(MoveInto(response, parts_.handlers.Name(*request))); \
  }

// Likewise for a call that streams its responses, and may wait for a device.
#define HONE_STREAMING_CALL(Name)                                                            \
  grpc::Status Name(ServerContext* context, const v1::Name##Request* request,                \
                    grpc::ServerWriter<v1::Name##Response>* writer) override {               \
    return RunLimited(context, [&](const Transfer& transfer) {                               \
      return parts_.handlers.Name(*request, Writing(transfer, writer), CallerLeft(context)); \
    });                                                                                      \
  }

class HoneService final : public v1::Hone::WithCallbackMethod_GetBest<v1::Hone::Service> {
 public:
  explicit HoneService(ServiceParts parts) : parts_(std::move(parts)) {}

  HONE_UNARY_CALL(ListWorkloads)
  HONE_UNARY_CALL(GetWorkload)
  HONE_UNARY_CALL(ForgetWorkload)
  HONE_UNARY_CALL(CheckWorkload)
  HONE_UNARY_CALL(ListDevices)
  HONE_UNARY_CALL(GetDevice)
  HONE_UNARY_CALL(ListTrials)
  HONE_UNARY_CALL(ListPromotions)
  HONE_UNARY_CALL(ListWinners)
  HONE_UNARY_CALL(GetRange)
  HONE_UNARY_CALL(ListJobs)
  HONE_UNARY_CALL(CancelJob)
  HONE_UNARY_CALL(Unpin)

  // This call runs on gRPC's own threads, which is quicker, but those threads must never wait.
  grpc::ServerUnaryReactor* GetBest(grpc::CallbackServerContext* context,
                                    const v1::GetBestRequest* request,
                                    v1::GetBestResponse* response) override {
    grpc::ServerUnaryReactor* const reactor = context->DefaultReactor();
    if (parts_.queries.GetBestAtOnce(*request, *response)) {
      reactor->Finish(grpc::Status::OK);
    } else if (++waiting_query_count_ > kMostWaitingQueries) {
      --waiting_query_count_;
      constexpr const char* kCause = "too many queries are waiting for the database";
      parts_.refusals.Note(Refusals::kCapacity, kCause);
      reactor->Finish({grpc::StatusCode::RESOURCE_EXHAUSTED, kCause});
    } else {
      // The server's shutdown waits for Finish().
      boost::asio::post(query_threads_, [=, this] {
        reactor->Finish(context->IsCancelled()
                            ? grpc::Status::CANCELLED
                            : ToGrpc(parts_.queries.GetBest(*request, *response)));
        --waiting_query_count_;
      });
    }
    return reactor;
  }

  grpc::Status ReportTimings(ServerContext* context, const v1::ReportTimingsRequest* request,
                             v1::ReportTimingsResponse* response) override {
    return ToGrpc(MoveInto(response, parts_.queries.ReportTimings(*request, IsLocal(*context))));
  }

  grpc::Status GetStatus(ServerContext* /*context*/, const v1::GetStatusRequest* /*request*/,
                         v1::GetStatusResponse* response) override {
    return ToGrpc(MoveInto(response, parts_.reporter.GetStatus()));
  }

  grpc::Status Stop(ServerContext* /*context*/, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    parts_.request_stop();
    return grpc::Status::OK;
  }

  // The remaining calls stream, or may wait for a device, and so may hold their threads for long.

  grpc::Status RegisterWorkload(ServerContext* context,
                                grpc::ServerReader<v1::RegisterWorkloadRequest>* reader,
                                v1::RegisterWorkloadResponse* response) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return MoveInto(response,
                      parts_.handlers.RegisterWorkload(Reading(transfer, context, reader)));
    });
  }

  HONE_STREAMING_CALL(Tune)
  HONE_STREAMING_CALL(Try)
  HONE_STREAMING_CALL(Test)
  HONE_STREAMING_CALL(Compare)

  grpc::Status Attach(
      ServerContext* context,
      grpc::ServerReaderWriter<v1::AttachResponse, v1::AttachRequest>* both) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      const CallerStream stream{
          .read = [both](v1::AttachRequest& request) { return both->Read(&request); },
          .write = [both](const v1::AttachResponse& response) { return both->Write(response); },
          .cancel = [context] { context->TryCancel(); }};
      v1::AttachRequest first;
      if (!transfer([&] { return stream.read(first); }))
        return absl::CancelledError("the call broke off");
      return parts_.handlers.Attach(first.introduction(), stream, CallerLeft(context));
    });
  }

  grpc::Status WatchBest(ServerContext* context, const v1::GetBestRequest* request,
                         grpc::ServerWriter<v1::GetBestResponse>* writer) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return parts_.queries.WatchBest(*request, Writing(transfer, writer), CallerLeft(context));
    });
  }

  grpc::Status GetProfile(ServerContext* context, const v1::GetProfileRequest* request,
                          v1::GetProfileResponse* response) override {
    return RunLimited(context, [&](const Transfer& /*transfer*/) {
      return MoveInto(response, parts_.handlers.GetProfile(*request, CallerLeft(context)));
    });
  }

  grpc::Status Pin(ServerContext* context, const v1::PinRequest* request,
                   v1::PinResponse* response) override {
    return RunLimited(context, [&](const Transfer& /*transfer*/) {
      return MoveInto(response, parts_.handlers.Pin(*request, CallerLeft(context)));
    });
  }

  grpc::Status Export(ServerContext* context, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportResponse>* writer) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return parts_.exports.Export(*request, Writing(transfer, writer), Sending(transfer, writer));
    });
  }

  grpc::Status ExportHeader(ServerContext* context, const v1::ExportHeaderRequest* request,
                            grpc::ServerWriter<v1::ExportResponse>* writer) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return parts_.exports.ExportHeader(*request, Writing(transfer, writer),
                                         Sending(transfer, writer));
    });
  }

  grpc::Status Import(ServerContext* context, grpc::ServerReader<v1::ImportRequest>* reader,
                      v1::ImportResponse* response) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return MoveInto(response, parts_.exports.Import(Reading(transfer, context, reader)));
    });
  }

  grpc::Status Diagnose(ServerContext* context, const v1::DiagnoseRequest* /*request*/,
                        v1::DiagnoseResponse* response) override {
    return RunLimited(context, [&](const Transfer& /*transfer*/) {
      *response = parts_.doctor.Diagnose();
      return absl::OkStatus();
    });
  }

  grpc::Status Backup(ServerContext* context, const v1::BackupRequest* /*request*/,
                      grpc::ServerWriter<v1::BackupResponse>* writer) override {
    return RunLimited(context, [&](const Transfer& transfer) {
      return BackUpDatabase(parts_.reporter.database_file, Sending(transfer, writer));
    });
  }

 private:
  grpc::Status RunLimited(ServerContext* context,
                          const std::function<absl::Status(const Transfer&)>& body) {
    StreamLimiter& limiter = IsLocal(*context) ? local_streams_ : remote_streams_;
    bool admitted = false;
    const auto admit = [&](const Transfer& transfer) {
      admitted = true;
      return body(transfer);
    };
    const absl::Status status = limiter.Run([context] { context->TryCancel(); }, admit);
    if (!admitted) parts_.refusals.Note(Refusals::kCapacity, std::string(status.message()));
    return ToGrpc(status);
  }

  const ServiceParts parts_;
  // Queries that must wait share a few threads, so that a burst of them starts no new ones.
  std::atomic<int> waiting_query_count_ = 0;
  boost::asio::thread_pool query_threads_{kQueryThreads};
  // The limits are separate, so that callers over TCP cannot keep the daemon's owner out.
  StreamLimiter local_streams_{kMostStreams, kStallTimeout};
  StreamLimiter remote_streams_{kMostStreams, kStallTimeout};
};

#undef HONE_UNARY_CALL

}  // namespace

std::unique_ptr<grpc::Service> MakeService(ServiceParts parts) {
  return std::make_unique<HoneService>(std::move(parts));
}

}  // namespace hone
