#include "client/rpc/route.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/numbers.h"
#include "core/base/pem.h"
#include "core/base/private_files.h"
#include "core/base/status.h"

namespace hone::rpc {
namespace {

bool IsHostAndPort(const std::string& target) {
  const size_t colon = target.rfind(':');
  uint32_t port = 0;
  return colon != 0 && colon != std::string::npos &&
         target.find_first_of("/@ ") == std::string::npos &&
         absl::SimpleAtoi(target.substr(colon + 1), &port);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(const Address& address) {
  if (!address.is_remote()) {
    return grpc::InsecureChannelCredentials();
  }
  if (!IsHostAndPort(address.target)) return Invalid("HONE_ADDRESS must be HOST:PORT or unix:PATH");
  if (address.certificate.empty() != address.key.empty()) {
    return Invalid("HONE_CLIENT_CERT and HONE_CLIENT_KEY go together");
  }
  grpc::SslCredentialsOptions tls;
  HONE_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadAuthorities(address.authorities));
  if (!address.key.empty()) {
    HONE_ASSIGN_OR_RETURN(const KeyPair pair, ReadKeyPair(address.certificate, address.key));
    tls.pem_cert_chain = pair.certificates;
    tls.pem_private_key = pair.key;
  }
  if (address.token_file.empty()) return grpc::SslCredentials(tls);
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> tokens,
                        ReadTokens(address.token_file, "HONE_TOKEN_FILE"));
  return grpc::CompositeChannelCredentials(grpc::SslCredentials(tls),
                                           grpc::AccessTokenCredentials(tokens[0]));
}

}  // namespace

absl::StatusOr<Route> Route::Open(const Address& address) {
  Route route;
  route.target_ = address.target;
  if (address.is_remote()) {
    route.advice_ = absl::StrCat(
        "; if it runs, HONE_SERVER_CA must vouch for a certificate that names that host",
        address.certificate.empty() ? "" : ", and its tls-client-ca for HONE_CLIENT_CERT");
  }
  if (address.is_own()) {
    HONE_ASSIGN_OR_RETURN(route.home_, Home::Open(address.home));
    route.target_ = "unix:" + route.home_->ShortSocketPath();
  }
  HONE_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(address));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Or a new client would inherit the back-off of an earlier one with the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (address.is_remote()) {  // A link may go silent without closing.
    constexpr int kKeepaliveMs = 10'000;
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  route.channel_ = grpc::CreateCustomChannel(route.target_, credentials, arguments);
  return route;
}

std::string Route::Unreachable(const std::string& cause) const {
  if (home_) return absl::StrCat("lost honed (", cause, "); its log is ", home_->log().string());
  return absl::StrCat("cannot reach honed at ", target_, " (", cause, ")", advice_);
}

}  // namespace hone::rpc
