#ifndef HONE_CLIENT_RPC_ADDRESS_H_
#define HONE_CLIENT_RPC_ADDRESS_H_

#include <filesystem>
#include <string>

namespace hone::rpc {

// Where a daemon is, and the files that hold the credentials for it. Any of them may be empty.
struct Address {
  // Reads HONE_HOME, HONE_ADDRESS, HONE_TOKEN_FILE, HONE_SERVER_CA, HONE_CLIENT_CERT and
  // HONE_CLIENT_KEY. The files' paths are made absolute, so the working directory may change later.
  static Address FromEnvironment();

  // Whether the daemon is the one that runs on `home`, which a client may start.
  bool is_own() const { return target.empty(); }
  // Whether the daemon is reached over TCP, and so may be on another machine.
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
