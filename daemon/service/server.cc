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
constexpr int kHandshakeTimeoutMs = 10'000;
// A caller that answers no ping for this long counts as gone, and its calls end.
constexpr int kKeepaliveMs = 30'000;
constexpr int kLeastPingIntervalMs = 5000;

using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

// gRPC logs each failed handshake, which anyone who reaches the port can cause, so its errors are
// rate-limited.
void LogForGrpc(gpr_log_func_args* entry) {
  static RateLimit& limit = *new RateLimit(1);      // gRPC's threads outlast main().
  if (entry->severity != GPR_LOG_SEVERITY_ERROR) {  // GRPC_VERBOSITY has asked for these.
    Log(Severity::kInfo, "grpc", {{"detail", ValidUtf8(entry->message)}});
  } else if (limit.Admit("", SteadyClock())) {
    Log(Severity::kWarning, "grpc", {{"detail", ValidUtf8(entry->message)}});
  }
}

// Passes the method and the credentials of each call over TCP to a CallAuthorizer.
class HeaderAuthorizer final : public grpc::AuthMetadataProcessor {
 public:
  HeaderAuthorizer(Grants grants, Refusals& refusals) : authorizer_(std::move(grants), refusals) {}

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

std::shared_ptr<grpc::ServerCredentials> TcpCredentials(const Endpoints& endpoints,
                                                        Refusals& refusals) {
  // A certificate is optional even where it is the only way in, so that a caller without one is
  // told why it is refused.
  grpc::SslServerCredentialsOptions options(endpoints.client_authorities.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = endpoints.client_authorities;
  options.pem_key_cert_pairs.push_back({endpoints.tls->key, endpoints.tls->certificates});
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(
      std::make_shared<HeaderAuthorizer>(endpoints.grants, refusals));
  return credentials;
}

}  // namespace

absl::Status Serve(Endpoints endpoints, const ServiceParts& parts,
                   const std::function<void()>& while_serving) {
  gpr_set_log_function(LogForGrpc);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  const std::unique_ptr<grpc::Service> service = MakeService(parts);
  grpc::ServerBuilder builder;
  // gRPC cannot say which process a connection comes from, so ConnectionFilter accepts connections
  // and hands them to these acceptors.
  const auto add_acceptor = [&](std::shared_ptr<grpc::ServerCredentials> credentials) {
    return builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        std::move(credentials));
  };
  const std::unique_ptr<Acceptor> local = add_acceptor(grpc::InsecureServerCredentials());
  const std::unique_ptr<Acceptor> remote =
      endpoints.tls ? add_acceptor(TcpCredentials(endpoints, parts.refusals)) : nullptr;
  const std::unique_ptr<grpc::Server> server =
      builder.SetMaxReceiveMessageSize(kMaxRequestBytes)
          .SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads)
          .AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsOnAConnection)
          .AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeTimeoutMs)
          .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs)
          .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs)
          .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
          .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                              kLeastPingIntervalMs)
          .RegisterService(service.get())
          .BuildAndStart();
  if (server == nullptr) return absl::InternalError("gRPC cannot start its server");
  server->GetHealthCheckService()->SetServingStatus(v1::Hone::service_full_name(), true);
  const auto hand_over = [&](Descriptor connection, const Listener& from) {
    Acceptor::NewConnectionParameters handed{.listener_fd = from.socket.get(),
                                             .fd = connection.Release()};
    (from.is_tcp ? remote : local)->HandleNewConnection(&handed);
  };
  {
    const ConnectionFilter filter(endpoints.listeners, parts.refusals, hand_over);
    while_serving();
  }
  for (const Listener& listener : endpoints.listeners) {
    // Another daemon may have put its own socket there since.
    if (listener.file.IsStillThere()) unlink(listener.file.path().c_str());
  }
  endpoints.listeners.clear();
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  return absl::OkStatus();
}

}  // namespace hone
