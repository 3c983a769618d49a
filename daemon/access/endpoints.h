#ifndef HONE_DAEMON_ACCESS_ENDPOINTS_H_
#define HONE_DAEMON_ACCESS_ENDPOINTS_H_

#include <optional>
#include <vector>

#include "core/base/home.h"
#include "core/base/pem.h"
#include "daemon/access/call_authorizer.h"
#include "daemon/access/listener.h"
#include "daemon/settings/settings.h"

namespace hone {

// The daemon's listening sockets and their credentials. Whoever can open a unix socket has every
// right.
struct Endpoints {
  std::vector<Listener> listeners;
  // The rest applies to the TCP listener, if there is one.
  std::optional<KeyPair> tls;
  std::string client_authorities;  // Empty if clients' certificates are not asked for.
  Grants grants;
};

// The caller must hold the home's lock. The home's socket is opened last, so a client that can
// connect to it knows that no other listener has failed.
absl::StatusOr<Endpoints> OpenEndpoints(const Settings& settings, const Home& home);

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_ENDPOINTS_H_
