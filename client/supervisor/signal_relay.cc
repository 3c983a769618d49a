#include "client/supervisor/signal_relay.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>

namespace hone::supervisor {
namespace {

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

}  // namespace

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

void RelaySignal(int number, bool may_need_relay, pid_t command) {
  const ReceivedSignal received{number, may_need_relay ? 1 : 0};
  const bool is_relayed = write(relay_pipe, &received, sizeof received) == sizeof received;
  if (!is_relayed && may_need_relay) kill(command, number);
}

}  // namespace hone::supervisor
