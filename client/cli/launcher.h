#ifndef HONE_CLIENT_CLI_LAUNCHER_H_
#define HONE_CLIENT_CLI_LAUNCHER_H_

#include "absl/status/status.h"
#include "daemon/home/home.h"

namespace hone::cli {

// Returns once a daemon listens in `home`, starting one if none runs. If it cannot start, the
// error is its own account of why. Call it before the process has other threads.
absl::Status EnsureDaemon(const Home& home);

// Returns once `home` has no daemon.
absl::Status AwaitDaemonExit(const Home& home);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_LAUNCHER_H_
