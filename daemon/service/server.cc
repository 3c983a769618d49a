#include "daemon/service/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "daemon/workload/text.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone {
namespace {

constexpr int kMaxRequestBytes = 8 << 20;
// An error travels in a header. Clients accept 8 KiB of those, and a byte may take three there.
constexpr size_t kMaxErrorBytes = 2400;

using grpc::ServerContext;

// Abseil's codes are gRPC's.
grpc::Status ToGrpc(const absl::Status& status) {
  std::string message(status.message());
  if (message.size() > kMaxErrorBytes) message = message.substr(0, kMaxErrorBytes) + "...";
  return {static_cast<grpc::StatusCode>(status.code()), ValidUtf8(message)};
}

template <typename Response>
grpc::Status Answer(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return ToGrpc(result.status());
  *response = *std::move(result);
  return grpc::Status::OK;
}

class Service final : public v1::Hone::Service {
 public:
  Service(Handlers& handlers, std::function<void()> request_stop)
      : handlers_(handlers), request_stop_(std::move(request_stop)) {}

  grpc::Status RegisterWorkload(ServerContext* context,
                                grpc::ServerReader<v1::RegisterWorkloadRequest>* reader,
                                v1::RegisterWorkloadResponse* response) override {
    return Answer(handlers_.RegisterWorkload([&](auto& request) -> absl::StatusOr<bool> {
      if (reader->Read(&request)) return true;
      if (context->IsCancelled()) return absl::CancelledError("the call broke off");
      return false;
    }),
                  response);
  }

  grpc::Status ListWorkloads(ServerContext* /*context*/, const v1::ListWorkloadsRequest* request,
                             v1::ListWorkloadsResponse* response) override {
    return Answer(handlers_.ListWorkloads(*request), response);
  }

  grpc::Status CheckWorkload(ServerContext* /*context*/, const v1::CheckWorkloadRequest* request,
                             v1::CheckWorkloadResponse* response) override {
    return Answer(handlers_.CheckWorkload(*request), response);
  }

  grpc::Status ListDevices(ServerContext* /*context*/, const v1::ListDevicesRequest* /*request*/,
                           v1::ListDevicesResponse* response) override {
    return Answer(handlers_.ListDevices(), response);
  }

  grpc::Status GetDevice(ServerContext* /*context*/, const v1::GetDeviceRequest* request,
                         v1::GetDeviceResponse* response) override {
    return Answer(handlers_.GetDevice(*request), response);
  }

  grpc::Status Tune(ServerContext* context, const v1::TuneRequest* request,
                    grpc::ServerWriter<v1::TuneResponse>* writer) override {
    return ToGrpc(handlers_.Tune(
        *request, [&](const v1::TuneResponse& response) { writer->Write(response); },
        [&] { return context->IsCancelled(); }));
  }

  grpc::Status GetBest(ServerContext* /*context*/, const v1::GetBestRequest* request,
                       v1::GetBestResponse* response) override {
    return Answer(handlers_.GetBest(*request), response);
  }

  grpc::Status ListTrials(ServerContext* /*context*/, const v1::ListTrialsRequest* request,
                          v1::ListTrialsResponse* response) override {
    return Answer(handlers_.ListTrials(*request), response);
  }

  grpc::Status Stop(ServerContext* /*context*/, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    request_stop_();
    return grpc::Status::OK;
  }

 private:
  Handlers& handlers_;
  std::function<void()> request_stop_;
};

}  // namespace

struct Server::Parts {
  std::unique_ptr<grpc::Service> service;
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const std::string& address,
                                                      Handlers& handlers,
                                                      std::function<void()> request_stop) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  auto parts = std::make_unique<Parts>();
  parts->service = std::make_unique<Service>(handlers, std::move(request_stop));
  parts->server = grpc::ServerBuilder()
                      .AddListeningPort(address, grpc::InsecureServerCredentials())
                      .SetMaxReceiveMessageSize(kMaxRequestBytes)
                      .RegisterService(parts->service.get())
                      .BuildAndStart();
  if (parts->server == nullptr) return absl::FailedPreconditionError("cannot listen");
  parts->server->GetHealthCheckService()->SetServingStatus(v1::Hone::service_full_name(), true);
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

}  // namespace hone
