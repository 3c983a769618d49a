#ifndef HONE_DAEMON_ACCESS_DOORS_H_
#define HONE_DAEMON_ACCESS_DOORS_H_

#include <optional>
#include <vector>

#include "core/base/home.h"
#include "core/base/pem.h"
#include "daemon/access/call_authorizer.h"
#include "daemon/access/listener.h"
#include "daemon/settings/settings.h"

namespace hone {

// The ways into the daemon. Whoever can open a unix socket has every right.
struct Doors {
  std::vector<Listener> listeners;
  // For the one that is TCP, if there is one.
  std::optional<KeyPair> tls;
  std::string client_authorities;  // Empty if clients' certificates are not asked for.
  Grants grants;
};

// Requires the home's lock. The home's socket opens last, so a client that finds it open will be
// served.
absl::StatusOr<Doors> OpenDoors(const Settings& settings, const Home& home);

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_DOORS_H_
