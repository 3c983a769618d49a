#include "client/cli/daemon_control.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"
#include "client/layer/layer_session.h"
#include "core/base/spawn_setup.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

constexpr absl::Duration kStartOrStopTimeout = absl::Seconds(60);
// A daemon in a container has another host name too, so it is given this long to start listening.
constexpr absl::Duration kOtherHostTimeout = absl::Seconds(3);
constexpr absl::Duration kPollInterval = absl::Milliseconds(3);
constexpr uintmax_t kLargestLogBytes = 8 << 20;

bool IsListening(const Home& home) {
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  home.ShortSocketPath().copy(address.sun_path, sizeof address.sun_path - 1);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

absl::StatusOr<pid_t> SpawnDaemon(const Home& home) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  setenv("HONE_HOME", home.path().c_str(), 1);
  // A program under `hone run` may start the daemon, whose launches the layer must not watch.
  unsetenv(layer::kSessionVariable);  // NOLINT(concurrency-mt-unsafe): as above.
  std::error_code error;
  if (std::filesystem::file_size(home.log(), error) > kLargestLogBytes && !error) {
    std::filesystem::rename(home.log(), home.log().string() + ".1", error);
  }
  auto [actions, attributes] = SpawnSetup();
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, home.log().c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::string program = ProgramFolder() / "honed";
  const std::array<char*, 2> arguments = {program.data(), nullptr};
  pid_t pid = 0;
  const int failure =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(), environ);
  if (failure == 0) return pid;
  return absl::FailedPreconditionError(absl::StrCat("cannot start ", program, " on ",
                                                    home.path().string(), ": ",
                                                    std::generic_category().message(failure)));
}

// Returns an error that quotes the last entry in the daemon's log.
absl::Status StartFailure(const Home& home) {
  std::ifstream log(home.log());
  std::string cause = "it gave no reason";
  for (std::string line; std::getline(log, line);) {
    const nlohmann::json entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!line.empty()) cause = entry.is_object() ? entry.value("cause", line) : line;
  }
  return absl::FailedPreconditionError(absl::StrCat("honed cannot start: ", cause));
}

}  // namespace

absl::StatusOr<rpc::Client> Connect() {
  const rpc::Address address = rpc::Address::FromEnvironment();
  if (!address.is_own()) return rpc::Client::Open(address);
  HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
  const absl::Time start = absl::Now();
  const absl::Time deadline = start + kStartOrStopTimeout;
  pid_t child = 0;
  while (!IsListening(home)) {
    HONE_RETURN_IF_ERROR(home.CheckAccess());
    if (absl::Now() > start + kOtherHostTimeout) HONE_RETURN_IF_ERROR(home.CheckOwnersHost());
    if (child != 0 && waitpid(child, nullptr, WNOHANG) != 0) {
      // The child also exits if another client's daemon took the home first.
      if (!home.Owner()) return StartFailure(home);
      child = 0;
    }
    if (child == 0 && !home.Owner()) {
      HONE_ASSIGN_OR_RETURN(child, SpawnDaemon(home));
    }
    if (absl::Now() > deadline) {
      return absl::UnavailableError(
          absl::StrCat("honed does not answer; see ", home.log().string()));
    }
    absl::SleepFor(kPollInterval);
  }
  return rpc::Client::Open(address);
}

absl::Status StopDaemon(const Home& home) {
  if (!IsListening(home)) HONE_RETURN_IF_ERROR(home.CheckOwnersHost());
  const absl::Time deadline = absl::Now() + kStartOrStopTimeout;
  const std::optional<pid_t> daemon = home.Owner();
  for (bool has_asked = false; daemon && home.Owner() == daemon;) {
    // A daemon that is still starting cannot be asked yet, and one that is stopping may drop the
    // call.
    if (!has_asked && IsListening(home)) {
      HONE_ASSIGN_OR_RETURN(const rpc::Client client, rpc::Client::Open({.home = home.path()}));
      client.Call<v1::StopResponse>(v1::StopRequest()).IgnoreError();
      has_asked = true;
    }
    if (absl::Now() > deadline) {
      return absl::UnavailableError(absl::StrCat("honed, pid ", *daemon, ", has not stopped"));
    }
    absl::SleepFor(kPollInterval);
  }
  return absl::OkStatus();
}

}  // namespace hone::cli
