#include "client/supervisor/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "core/base/spawn_setup.h"

namespace hone::supervisor {
namespace {

constexpr int kSignalExitBase = 128;

std::atomic<pid_t> child_pid = 0;
std::atomic<bool> interrupted = false;
std::atomic<const layer::LayerSession*> session_to_wake = nullptr;

// A process cannot tell whether a signal was sent to it alone or to its whole group or job, as
// batch systems do. So a small relay process runs beside the command. If the relay received the
// signal too, the command is assumed to have it already. Otherwise the relay passes it on.

// A sender that signals processes one by one is assumed to reach the next within this time.
constexpr timespec kSenderDelay{.tv_sec = 0, .tv_nsec = 100'000'000};

struct ReceivedSignal {
  int number = 0;
  int may_need_relay = 0;
};

std::atomic<int> relay_pipe = -1;

[[noreturn]] void Relay(pid_t command) {
  prctl(PR_SET_NAME, "signal-relay");  // Keeps `pkill hone` from matching the relay too.
  for (ReceivedSignal received;
       read(STDIN_FILENO, &received, sizeof received) == sizeof received;) {
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, received.number);
    const timespec wait = received.may_need_relay != 0 ? kSenderDelay : timespec{};
    const bool came_here_too = sigtimedwait(&same, nullptr, &wait) == received.number;
    if (received.may_need_relay != 0 && !came_here_too) kill(command, received.number);
  }
  _exit(0);
}

// Starts the relay, which ends with this process. All signals must be blocked.
void StartSignalRelay(pid_t command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  if (fork() == 0) {
    dup2(ends[0], STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    Relay(command);
  }
  close(ends[0]);
  relay_pipe = ends[1];
}

// Tells the relay that `hone` received a signal. `may_need_relay` is false if the command is known
// to have received or sent it. Safe in a signal handler.
void RelaySignal(int number, bool may_need_relay, pid_t command) {
  const ReceivedSignal received{number, may_need_relay ? 1 : 0};
  const bool is_relayed = write(relay_pipe, &received, sizeof received) == sizeof received;
  if (!is_relayed && may_need_relay) kill(command, number);
}

void OnSignal(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const pid_t child = child_pid;
  // A signal from a process (si_code <= 0) may have come to `hone` alone. A terminal signals the
  // whole group, except that its hang-up goes only to the session's leader.
  const bool may_need_relay =
      info->si_code <= 0 ? info->si_pid != child : number == SIGHUP && getsid(0) == getpid();
  if (number == SIGCHLD) {
    if (child != 0) session_to_wake.load()->WakeSupervisor();
  } else if (child == 0) {
    if (number == SIGINT || number == SIGTERM || number == SIGQUIT) interrupted = true;
  } else {
    RelaySignal(number, may_need_relay, child);
  }
  errno = saved_errno;
}

void Catch(int number) {
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(number, &action, nullptr);
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

absl::Status StartChild(std::vector<std::string> command, std::vector<std::string> environment,
                        const layer::LayerSession& session, bool stdout_to_stderr) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  session_to_wake = &session;
  Catch(SIGCHLD);
  auto [actions, attributes] = SpawnSetup();
  if (stdout_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int failure = posix_spawnp(&pid, command[0].c_str(), &actions, &attributes,
                                   Pointers(command).data(), Pointers(environment).data());
  if (failure == 0) {
    StartSignalRelay(pid);
    // Install the handlers only now, so that the child inherits the signals that were ignored.
    child_pid = pid;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH})
      Catch(number);
    for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) Catch(number);
    // A report that cannot be written must not change the exit status.
    for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (failure == 0) return absl::OkStatus();
  return {failure == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("cannot run ", command[0], ": ", std::generic_category().message(failure))};
}

void BecomeCommand(std::vector<std::string> command) {
  execvp(command[0].c_str(), Pointers(command).data());
}

std::optional<int> PollChild() {
  int status = 0;
  if (waitpid(child_pid, &status, WNOHANG) <= 0) return std::nullopt;
  child_pid = 0;
  return status;
}

bool Interrupted() { return interrupted; }

void EndLike(int wait_status) {
  if (!WIFSIGNALED(wait_status)) std::_Exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  const rlimit no_core{};  // A core dump of `hone` would overwrite the program's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(kSignalExitBase + number);
}

}  // namespace hone::supervisor
