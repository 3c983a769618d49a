// honed: sets up the process, and runs the daemon until SIGTERM, SIGINT or the Stop call.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "absl/synchronization/mutex.h"
#include "core/base/descriptor.h"
#include "core/base/log.h"
#include "daemon/daemon.h"

namespace hone {
namespace {

// Returns the signals to wait for. Call this before starting any thread.
sigset_t SetUpProcess() {
  // Debian's Abseil looks for deadlocks on each of gRPC's locks, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  umask(S_IRWXG | S_IRWXO);          // The state is for its owner only.
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // See ConnectionFilter.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then acts as a full disk.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGCHLD, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// libnats always adds OpenSSL's default authorities to those that it is given, so this empties the
// defaults, which nothing else in honed uses. Call it before starting any thread.
void DistrustSystemAuthorities() {
  for (const char* name : {"SSL_CERT_FILE", "SSL_CERT_DIR"}) {
    setenv(name, "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe)
  }
}

// Waits for SIGTERM or SIGINT. Meanwhile it reaps the workers' orphans, which Linux hands to the
// main thread. The workers themselves are reaped by the threads that spawned them.
void AwaitStop(const sigset_t& signals) {
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal != SIGTERM && signal != SIGINT;) {
    if (signal == SIGHUP)
      Log(Severity::kWarning, "hangup_ignored",
          {{"detail", "restart honed to read its settings again"}});
    while (waitpid(-1, nullptr, WNOHANG | __WNOTHREAD) > 0) {
    }
  }
}

int CannotStart(const absl::Status& status) {
  Log(Severity::kError, "cannot_start", {{"cause", std::string(status.message())}});
  return absl::IsInvalidArgument(status) ? 2 : 1;
}

}  // namespace
}  // namespace hone

int main(int argc, char** argv) {
  hone::ReserveStandardDescriptors();
  const absl::StatusOr<std::optional<hone::Settings>> settings = hone::ReadSettings(argc, argv);
  if (!settings.ok()) return hone::CannotStart(settings.status());
  if (!settings->has_value()) return 0;
  if (!(*settings)->fleet_ca.empty()) hone::DistrustSystemAuthorities();
  const sigset_t signals = hone::SetUpProcess();
  const absl::Status status = hone::RunDaemon(**settings, [&] { hone::AwaitStop(signals); });
  if (!status.ok() && !absl::IsAborted(status)) return hone::CannotStart(status);
  hone::Log(hone::Severity::kInfo, "stopped");
  return status.ok() ? 0 : 1;  // A service manager restarts a daemon that fails.
}
