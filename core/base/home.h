#ifndef HONE_CORE_BASE_HOME_H_
#define HONE_CORE_BASE_HOME_H_

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/descriptor.h"

namespace hone {

// The folder that holds a daemon's state, and through which clients find the daemon. A Home keeps
// the folder open. Its errors name the folder and say what to do.
class Home {
 public:
  // Returns $HONE_HOME, or else "hone" in the XDG state directory, or else an empty path.
  static std::filesystem::path Configured();
  // Opens the configured folder, or `place`. A missing folder is created, private to its owner.
  static absl::StatusOr<Home> Open();
  static absl::StatusOr<Home> Open(const std::filesystem::path& place);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / "hone.db"; }
  std::filesystem::path socket() const { return path_ / "honed.sock"; }
  std::filesystem::path lock() const { return path_ / "honed.lock"; }
  std::filesystem::path log() const { return path_ / "honed.log"; }
  std::filesystem::path config() const { return path_ / "honed.toml"; }
  std::filesystem::path cache() const { return path_ / "cache"; }

  // Returns a path to the socket that fits the 107 bytes of a socket's address, however long the
  // home's path is. It is valid only in this process, while this object lives.
  std::string ShortSocketPath() const;

  // Makes this process the home's daemon until the result is closed. Fails with ALREADY_EXISTS,
  // naming the other daemon, if there is one.
  absl::StatusOr<Descriptor> Lock() const;
  // Returns the running daemon's pid. The daemon itself must not call this: it would lose its lock.
  std::optional<pid_t> Owner() const;
  // Fails if this user lacks the permission to see whether a daemon is running.
  absl::Status CheckAccess() const;
  // Fails if the daemon runs on another host, as it can when the home is on a network drive.
  absl::Status CheckOwnersHost() const;

 private:
  Home(std::filesystem::path path, Descriptor folder)
      : path_(std::move(path)), folder_(std::move(folder)) {}

  std::filesystem::path path_;
  Descriptor folder_;
};

// Returns the environment variable's value, or "" if it is not set.
std::string EnvironmentVariable(const char* name);

// Returns the folder of the running program, which holds Hone's other programs too.
std::filesystem::path ProgramFolder();

}  // namespace hone

#endif  // HONE_CORE_BASE_HOME_H_
