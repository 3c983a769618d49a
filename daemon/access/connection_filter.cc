#include "daemon/access/connection_filter.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace hone {
namespace {

constexpr absl::Duration kPauseWhenFull = absl::Milliseconds(50);

std::optional<int> StatusField(pid_t process, const std::string& label) {
  std::ifstream status(absl::StrCat("/proc/", process, "/status"));
  for (std::string line; std::getline(status, line);) {
    int value = 0;
    if (line.starts_with(label) && absl::SimpleAtoi(line.substr(label.size()), &value))
      return value;
  }
  return std::nullopt;
}

// Follows the peer's ancestors to see whether this process is among them. A peer whose process
// namespace is not below ours has the pid 0.
bool MayDescendFromWorker(const ucred& peer) {
  // Every worker has NoNewPrivs set. A child started before `exec honed` usually does not.
  if (StatusField(peer.pid, "NoNewPrivs:") == 0) return false;
  constexpr int kAttempts = 8;  // An ancestor may end while its parent is being looked up.
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::optional<pid_t> process = peer.pid;
    for (int depth = 0; process > 0 && process != getpid(); ++depth) {
      const std::optional<pid_t> parent = StatusField(*process, "PPid:");
      // /proc may hide other users' processes, but never a worker. So a missing peer is suspect
      // only if it was this user's, since it may have passed its connection on before it ended.
      if (!parent && depth == 0) return peer.uid == geteuid();
      if (!parent && kill(*process, 0) != 0 && errno == EPERM) return false;
      process = parent;
    }
    if (process) return process == getpid();
  }
  return true;
}

}  // namespace

ConnectionFilter::ConnectionFilter(const std::vector<Listener>& listeners, Refusals& refusals,
                                   OnAdmitted on_admitted)
    : listeners_(listeners),
      refusals_(refusals),
      on_admitted_(std::move(on_admitted)),
      thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

void ConnectionFilter::Serve(const std::stop_token& stop) {
  const Descriptor stop_event(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(stop_event.get(), 1); });
  std::vector<pollfd> watched;
  watched.reserve(listeners_.size() + 1);
  for (const Listener& listener : listeners_) watched.push_back({listener.socket.get(), POLLIN});
  watched.push_back({stop_event.get(), POLLIN});
  while (!stop.stop_requested()) {
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    for (size_t k = 0; k < listeners_.size(); ++k) {
      if (watched[k].revents != 0) Accept(listeners_[k]);
    }
  }
}

void ConnectionFilter::Accept(const Listener& listener) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  Descriptor connection(accept4(listener.socket.get(), reinterpret_cast<sockaddr*>(&peer), &size,
                                SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!connection.valid()) {
    if (errno == EMFILE || errno == ENFILE) absl::SleepFor(kPauseWhenFull);
  } else if (listener.is_tcp ? AdmitRemote(connection, peer) : AdmitLocal(connection)) {
    on_admitted_(std::move(connection), listener);
  }
}

bool ConnectionFilter::AdmitLocal(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  // A client that only checks whether the daemon listens has often disconnected by now.
  pollfd state{connection.get(), POLLRDHUP};
  if (poll(&state, 1, 0) != 0) return false;
  if (!MayDescendFromWorker(peer)) return true;
  refusals_.Note(Refusals::kWorker, absl::StrCat("process ", peer.pid, " stems from a worker"));
  return false;
}

bool ConnectionFilter::AdmitRemote(const Descriptor& connection, const sockaddr_storage& peer) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&peer), sizeof peer, host.data(), host.size(),
              nullptr, 0, NI_NUMERICHOST);
  // A new descriptor is the lowest free one, so its number says how many are open.
  if (connection.get() >= std::min<int64_t>(kMostTcpConnections, sysconf(_SC_OPEN_MAX) / 2)) {
    refusals_.Note(Refusals::kCapacity,
                   absl::StrCat("no room for a connection from ", host.data()));
    return false;
  }
  if (!connection_limit_.Admit(host.data(), SteadyClock())) {
    refusals_.Note(Refusals::kRate, absl::StrCat("too many new connections from ", host.data()));
    return false;
  }
  const int on = 1;
  setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return true;
}

}  // namespace hone
