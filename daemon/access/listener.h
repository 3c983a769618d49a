#ifndef HONE_DAEMON_ACCESS_LISTENER_H_
#define HONE_DAEMON_ACCESS_LISTENER_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/descriptor.h"
#include "core/base/file_identity.h"

namespace hone {

// A listening socket that does not block.
struct Listener {
  Descriptor socket;
  std::string address;  // As HONE_ADDRESS takes it.
  bool is_tcp = false;
  FileIdentity file;  // Of a unix socket.
};

// A socket for the owner and, unless it is empty, `group`. It takes the place of one on which
// nothing listens, but of no other file.
absl::StatusOr<Listener> ListenOnPath(const std::filesystem::path& path, const std::string& group);

// `address` is HOST:PORT or [IPV6]:PORT. Port 0 picks a free one.
absl::StatusOr<Listener> ListenOnTcp(const std::string& address);

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_LISTENER_H_
