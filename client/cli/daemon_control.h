#ifndef HONE_CLIENT_CLI_DAEMON_CONTROL_H_
#define HONE_CLIENT_CLI_DAEMON_CONTROL_H_

#include "absl/status/statusor.h"
#include "client/rpc/client.h"
#include "core/base/home.h"

namespace hone::cli {

// Returns once a daemon listens on the home, starting one if none runs. If the daemon cannot start,
// the error quotes its log. With HONE_ADDRESS, this starts nothing and returns at once. It changes
// the environment, so no other thread may be reading that.
absl::StatusOr<rpc::Client> Connect();

// Asks the daemon of `home` to stop, and waits until it has exited.
absl::Status StopDaemon(const Home& home);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_DAEMON_CONTROL_H_
