#ifndef HONE_CLIENT_RPC_ADDRESS_H_
#define HONE_CLIENT_RPC_ADDRESS_H_

#include <filesystem>
#include <string>

namespace hone::rpc {

// Where a daemon is, and the files that hold the credentials for it. Any of them may be empty.
struct Address {
  // From HONE_HOME, HONE_ADDRESS, HONE_TOKEN_FILE, HONE_SERVER_CA, HONE_CLIENT_CERT and
  // HONE_CLIENT_KEY. It does not depend on the working directory afterwards.
  static Address FromEnvironment();

  // Whether this is the daemon of the home, which a client may start.
  bool is_own() const { return target.empty(); }
  // Whether it is reached over TCP, and so may be on another machine.
  bool is_remote() const { return !is_own() && !target.starts_with("unix:"); }

  std::filesystem::path home;
  std::string target;  // "HOST:PORT" or "unix:PATH".
  std::filesystem::path token_file;
  std::filesystem::path authorities;
  std::filesystem::path certificate;
  std::filesystem::path key;
};

}  // namespace hone::rpc

#endif  // HONE_CLIENT_RPC_ADDRESS_H_
