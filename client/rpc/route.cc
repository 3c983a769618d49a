#include "client/rpc/route.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "daemon/home/private_files.h"
#include "daemon/status/status.h"

namespace hone::rpc {
namespace {

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path) {
  if (path.empty()) return "";
  HONE_ASSIGN_OR_RETURN(std::string text, ReadSmallText(path));
  if (!absl::StrContains(text, "-----BEGIN ")) return Invalid(path.string(), " is not a PEM file");
  return text;
}

bool IsHostAndPort(const std::string& target) {
  const size_t colon = target.rfind(':');
  uint32_t port = 0;
  return colon != 0 && colon != std::string::npos &&
         target.find_first_of("/@ ") == std::string::npos &&
         absl::SimpleAtoi(target.substr(colon + 1), &port);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(const Address& address) {
  if (address.is_own() || address.target.starts_with("unix:")) {
    return grpc::InsecureChannelCredentials();
  }
  if (!IsHostAndPort(address.target)) return Invalid("HONE_ADDRESS must be HOST:PORT or unix:PATH");
  if (address.certificate.empty() != address.key.empty()) {
    return Invalid("HONE_CLIENT_CERT and HONE_CLIENT_KEY go together");
  }
  grpc::SslCredentialsOptions tls;
  HONE_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem(address.authorities));
  HONE_ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadPem(address.certificate));
  HONE_ASSIGN_OR_RETURN(tls.pem_private_key, ReadPem(address.key));
  if (address.token_file.empty()) return grpc::SslCredentials(tls);
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokens(address.token_file));
  return grpc::CompositeChannelCredentials(grpc::SslCredentials(tls),
                                           grpc::AccessTokenCredentials(tokens[0]));
}

}  // namespace

absl::StatusOr<Route> Route::Open(const Address& address) {
  Route route;
  route.target_ = address.target;
  if (address.is_own()) {
    HONE_ASSIGN_OR_RETURN(route.home_, Home::Open(address.home));
    route.target_ = "unix:" + route.home_->ShortSocketPath();
  }
  HONE_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(address));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Or a new client would inherit the back-off of an earlier one with the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  route.channel_ = grpc::CreateCustomChannel(route.target_, credentials, arguments);
  return route;
}

std::string Route::Unreachable(const std::string& cause) const {
  if (home_) return absl::StrCat("lost honed (", cause, "); its log is ", home_->log().string());
  return absl::StrCat("cannot reach honed at ", target_, " (", cause, ")");
}

}  // namespace hone::rpc
