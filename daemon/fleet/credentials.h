#ifndef HONE_DAEMON_FLEET_CREDENTIALS_H_
#define HONE_DAEMON_FLEET_CREDENTIALS_H_

#include <nats/nats.h>

#include <string>

#include "absl/status/status.h"

namespace hone::fleet {

// Has each connection sign in with the credentials file as it is at the time. libnats's own reader
// would refuse a file with CRLF line ends. `path` must outlive the connections.
absl::Status UseCredentials(std::string& path, natsOptions* options);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_CREDENTIALS_H_
