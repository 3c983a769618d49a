#include "daemon/service/server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>

#include "core/base/text.h"
#include "daemon/access/connection_filter.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone {
namespace {

constexpr int kMaxRequestBytes = 8 << 20;
// With gRPC's default of two, a few busy clients make it start and end a thread for most calls.
constexpr int kMostIdleThreads = 16;
constexpr int kMostCallsOnAConnection = 512;
constexpr int kHandshakePatienceMs = 10'000;
// A caller that answers no ping for so long is gone, and its calls end. Callers may ping more
// often.
constexpr int kKeepaliveMs = 30'000;
constexpr int kLeastPingIntervalMs = 5000;

using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

// gRPC writes a line for each failed handshake, which anyone who reaches the port can cause.
void LogForGrpc(gpr_log_func_args* entry) {
  static RateLimit& limit = *new RateLimit(1);      // gRPC's threads outlast main().
  if (entry->severity != GPR_LOG_SEVERITY_ERROR) {  // Which GRPC_VERBOSITY has asked for.
    Log(Severity::kInfo, "grpc", {{"detail", ValidUtf8(entry->message)}});
  } else if (limit.Admit("", SteadyClock())) {
    Log(Severity::kWarning, "grpc", {{"detail", ValidUtf8(entry->message)}});
  }
}

// Puts the headers of each call over TCP before the authorizer.
class Checkpoint final : public grpc::AuthMetadataProcessor {
 public:
  Checkpoint(Grants grants, Refusals& refusals) : authorizer_(std::move(grants), refusals) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext* context,
                       OutputMetadata* consumed, OutputMetadata* /*response*/) override {
    const auto text = [](grpc::string_ref view) { return std::string(view.data(), view.size()); };
    Caller caller;
    if (const auto path = headers.find(":path"); path != headers.end()) {
      caller.method = text(path->second);
    }
    if (const auto header = headers.find("authorization"); header != headers.end()) {
      caller.authorization = text(header->second);
      consumed->emplace("authorization", *caller.authorization);
    }
    if (!context->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) {
      caller.names.emplace();
      for (const char* property : {GRPC_X509_CN_PROPERTY_NAME, GRPC_X509_SAN_PROPERTY_NAME}) {
        for (const grpc::string_ref& name : context->FindPropertyValues(property)) {
          caller.names->push_back(ValidUtf8(text(name)));
        }
      }
    }
    const absl::Status status = authorizer_.Admit(caller, SteadyClock());
    return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
  }

 private:
  CallAuthorizer authorizer_;
};

std::shared_ptr<grpc::ServerCredentials> TcpCredentials(const KeyPair& tls,
                                                        const std::string& client_authorities,
                                                        Grants grants, Refusals& refusals) {
  // A certificate is optional even where it is the only way in, so that a caller without one is
  // told why it is refused.
  grpc::SslServerCredentialsOptions options(client_authorities.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = client_authorities;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificates});
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(std::make_shared<Checkpoint>(std::move(grants), refusals));
  return credentials;
}

}  // namespace

struct Server::Parts {
  std::vector<Listener> listeners;
  std::unique_ptr<grpc::Service> service;
  // gRPC cannot say which process a connection comes from, so the connection filter accepts them
  // for it.
  std::unique_ptr<Acceptor> local;
  std::unique_ptr<Acceptor> remote;
  std::unique_ptr<grpc::Server> server;
  std::optional<ConnectionFilter> filter;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Endpoints endpoints, Refusals& refusals,
                                                      ServiceParts calls) {
  gpr_set_log_function(LogForGrpc);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  auto parts = std::make_unique<Parts>();
  parts->listeners = std::move(endpoints.listeners);
  parts->service = MakeService(std::move(calls), refusals);
  grpc::ServerBuilder builder;
  const auto add_acceptor = [&](std::shared_ptr<grpc::ServerCredentials> credentials) {
    return builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        std::move(credentials));
  };
  parts->local = add_acceptor(grpc::InsecureServerCredentials());
  if (endpoints.tls) {
    parts->remote = add_acceptor(TcpCredentials(*endpoints.tls, endpoints.client_authorities,
                                                std::move(endpoints.grants), refusals));
  }
  parts->server =
      builder.SetMaxReceiveMessageSize(kMaxRequestBytes)
          .SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads)
          .AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsOnAConnection)
          .AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakePatienceMs)
          .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs)
          .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs)
          .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
          .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                              kLeastPingIntervalMs)
          .RegisterService(parts->service.get())
          .BuildAndStart();
  if (parts->server == nullptr) return absl::InternalError("gRPC cannot start its server");
  parts->server->GetHealthCheckService()->SetServingStatus(v1::Hone::service_full_name(), true);
  parts->filter.emplace(parts->listeners, refusals,
                        [&to = *parts](Descriptor connection, const Listener& from) {
                          Acceptor::NewConnectionParameters handed{.listener_fd = from.socket.get(),
                                                                   .fd = connection.Release()};
                          (from.is_tcp ? to.remote : to.local)->HandleNewConnection(&handed);
                        });
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->filter.reset();
  for (const Listener& listener : parts_->listeners) {
    // Another daemon may have put its own socket there since.
    if (listener.file.IsStillThere()) unlink(listener.file.path().c_str());
  }
  parts_->listeners.clear();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

}  // namespace hone
