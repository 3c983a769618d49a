#ifndef HONE_DAEMON_DAEMON_H_
#define HONE_DAEMON_DAEMON_H_

#include <functional>

#include "absl/status/status.h"
#include "daemon/settings/settings.h"

namespace hone {

// Puts the daemon together, serves until `await_stop` returns, and takes it apart again. The Stop
// call raises SIGTERM. Fails with ABORTED if the daemon stopped because one of its files was
// removed. Any other error means that it never served.
absl::Status RunDaemon(const Settings& settings, const std::function<void()>& await_stop);

}  // namespace hone

#endif  // HONE_DAEMON_DAEMON_H_
