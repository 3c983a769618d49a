#include "daemon/access/endpoints.h"

#include "core/base/private_files.h"
#include "core/base/status.h"

namespace hone {
namespace {

absl::StatusOr<Grants> ReadGrants(const Settings& settings) {
  Grants grants{.admin_names = settings.admin_names, .calls_per_second = settings.rate_limit};
  if (!settings.query_token_file.empty()) {
    HONE_ASSIGN_OR_RETURN(grants.query_tokens,
                          ReadTokens(settings.query_token_file, "query-token-file"));
  }
  if (!settings.admin_token_file.empty()) {
    HONE_ASSIGN_OR_RETURN(grants.admin_tokens,
                          ReadTokens(settings.admin_token_file, "admin-token-file"));
  }
  if (std::ranges::find_first_of(grants.query_tokens, grants.admin_tokens) !=
      grants.query_tokens.end()) {
    return Invalid("a token is in both ", settings.query_token_file, " and ",
                   settings.admin_token_file, "; give each role its own");
  }
  return grants;
}

}  // namespace

absl::StatusOr<Endpoints> OpenEndpoints(const Settings& settings, const Home& home) {
  Endpoints endpoints;
  if (!settings.listen.empty()) {
    HONE_ASSIGN_OR_RETURN(endpoints.tls, ReadKeyPair(settings.tls_cert, settings.tls_key));
    HONE_ASSIGN_OR_RETURN(endpoints.client_authorities, ReadAuthorities(settings.tls_client_ca));
    HONE_ASSIGN_OR_RETURN(endpoints.grants, ReadGrants(settings));
    HONE_ASSIGN_OR_RETURN(endpoints.listeners.emplace_back(), ListenOnTcp(settings.listen));
  }
  if (!settings.shared_socket.empty()) {
    HONE_ASSIGN_OR_RETURN(endpoints.listeners.emplace_back(),
                          ListenOnPath(settings.shared_socket, settings.socket_group));
  }
  HONE_ASSIGN_OR_RETURN(endpoints.listeners.emplace_back(), ListenOnPath(home.socket(), ""));
  return endpoints;
}

}  // namespace hone
