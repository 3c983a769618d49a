#ifndef HONE_CLIENT_CLI_LAUNCHER_H_
#define HONE_CLIENT_CLI_LAUNCHER_H_

#include "absl/status/statusor.h"
#include "client/rpc/client.h"
#include "core/base/home.h"

namespace hone::cli {

// Returns once a daemon listens, starting one if none runs. If it cannot start, the error is its
// own account of why. With HONE_ADDRESS, it starts none and returns at once. Call it before the
// process has other threads.
absl::StatusOr<rpc::Client> Connect();

// Returns once the daemon of `home` has gone.
absl::Status StopDaemon(const Home& home);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_LAUNCHER_H_
