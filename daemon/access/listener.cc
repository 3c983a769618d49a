#include "daemon/access/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <memory>

#include "absl/strings/numbers.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr int kSocketType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

absl::Status CannotListen(const std::string& where, const std::string& cause) {
  return FailedPrecondition("cannot listen on ", where, ": ", cause);
}

std::string LastError() { return std::generic_category().message(errno); }

absl::Status ShareWith(const std::string& group, const std::filesystem::path& path) {
  const struct group* entry = getgrnam(group.c_str());  // NOLINT(concurrency-mt-unsafe): only here.
  gid_t id = entry == nullptr ? 0 : entry->gr_gid;
  if (entry == nullptr && !absl::SimpleAtoi(group, &id)) {
    return CannotListen(path, "there is no group " + group);
  }
  if (chown(path.c_str(), -1, id) == 0 &&
      chmod(path.c_str(), S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) == 0) {
    return absl::OkStatus();
  }
  return CannotListen(path, absl::StrCat("cannot give it to group ", group, " (", LastError(),
                                         "); the daemon's user must be a member"));
}

}  // namespace

absl::StatusOr<Listener> ListenOnPath(const std::filesystem::path& path, const std::string& group) {
  // A socket's address holds only 107 bytes, so name the socket through its folder's descriptor.
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.valid()) return CannotListen(path, LastError());
  const std::string short_path =
      absl::StrCat("/proc/self/fd/", folder.get(), "/", path.filename().string());
  sockaddr_un address{.sun_family = AF_UNIX};
  if (short_path.size() >= sizeof address.sun_path)
    return CannotListen(path, "its name is too long");
  short_path.copy(address.sun_path, short_path.size());
  const auto* const name = reinterpret_cast<const sockaddr*>(&address);

  if (struct stat found{}; lstat(path.c_str(), &found) == 0) {
    if (!S_ISSOCK(found.st_mode)) return CannotListen(path, "a file of that name is in the way");
    const Descriptor probe(socket(AF_UNIX, kSocketType, 0));
    if (connect(probe.get(), name, sizeof address) == 0 || errno != ECONNREFUSED) {
      return CannotListen(path, "something else listens there");
    }
    unlink(path.c_str());
  }
  Listener listener{Descriptor(socket(AF_UNIX, kSocketType, 0)), "unix:" + path.string()};
  // Linux creates the file with the socket's mode, so the file is never open to other users.
  if (fchmod(listener.socket.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(listener.socket.get(), name, sizeof address) != 0 ||
      listen(listener.socket.get(), SOMAXCONN) != 0) {
    return CannotListen(path, LastError());
  }
  if (!group.empty()) HONE_RETURN_IF_ERROR(ShareWith(group, path));
  listener.file = FileIdentity(path);
  return listener;
}

absl::StatusOr<Listener> ListenOnTcp(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return CannotListen(address, "write HOST:PORT, as in 0.0.0.0:7878");
  }
  const std::string host = address.substr(0, colon);
  const std::string bare = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(bare.c_str(), absl::StrCat(port).c_str(), &wanted, &found)) {
    return CannotListen(address, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);
  Descriptor listening(socket(place->ai_family, kSocketType, 0));
  const int on = 1;
  setsockopt(listening.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listening.get(), place->ai_addr, place->ai_addrlen) != 0 ||
      listen(listening.get(), SOMAXCONN) != 0 ||
      getsockname(listening.get(), place->ai_addr, &place->ai_addrlen) != 0) {
    return CannotListen(address, LastError());
  }
  std::array<char, NI_MAXSERV> bound{};
  getnameinfo(place->ai_addr, place->ai_addrlen, nullptr, 0, bound.data(), bound.size(),
              NI_NUMERICSERV);
  return Listener{std::move(listening), absl::StrCat(host, ":", bound.data()), true};
}

}  // namespace hone
