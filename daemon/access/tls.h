#ifndef HONE_DAEMON_ACCESS_TLS_H_
#define HONE_DAEMON_ACCESS_TLS_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace hone {

// A server's side of TLS, as PEM.
struct ServerTls {
  std::string certificates;
  std::string key;
  std::string client_authorities;  // Empty if clients' certificates are not asked for.
};

// Reads the files, and says what is wrong with them, which gRPC would not. `client_ca` may be
// empty.
absl::StatusOr<ServerTls> ReadServerTls(const std::filesystem::path& certificate,
                                        const std::filesystem::path& key,
                                        const std::filesystem::path& client_ca);

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_TLS_H_
