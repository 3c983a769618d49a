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
  std::string address;  // In the form that HONE_ADDRESS takes.
  bool is_tcp = false;
  FileIdentity file;  // Set only for a unix socket.
};

// Listens on a unix socket that only its owner and, if not empty, `group` may use. It replaces a
// stale socket at `path`, but no other file.
absl::StatusOr<Listener> ListenOnPath(const std::filesystem::path& path, const std::string& group);

// `address` is HOST:PORT or [IPV6]:PORT. Port 0 picks a free one.
absl::StatusOr<Listener> ListenOnTcp(const std::string& address);

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_LISTENER_H_
