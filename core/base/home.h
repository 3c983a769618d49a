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

// The folder that holds a daemon's state, and through which clients find it.
class Home {
 public:
  // $HONE_HOME, or else hone in the XDG state directory. Empty if there is neither.
  static std::filesystem::path Configured();
  // Creates it, for its owner only.
  static absl::StatusOr<Home> Open();
  static absl::StatusOr<Home> Open(const std::filesystem::path& place);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / "hone.db"; }
  std::filesystem::path socket() const { return path_ / "honed.sock"; }
  std::filesystem::path lock() const { return path_ / "honed.lock"; }
  std::filesystem::path log() const { return path_ / "honed.log"; }
  std::filesystem::path config() const { return path_ / "honed.toml"; }
  std::filesystem::path cache() const { return path_ / "cache"; }

  // The socket by way of the open folder, valid in this process while this object lives. A socket's
  // address ends at 107 bytes; this one fits wherever the home is.
  std::string ShortSocketPath() const;

  // Makes this process the home's daemon until the result is closed. If another is, names it.
  absl::StatusOr<Descriptor> Lock() const;
  // The home's daemon, if one is running. The daemon itself must not ask: that would unlock it.
  std::optional<pid_t> Owner() const;
  // An error if this user may not even see whether one is.
  absl::Status CheckAccess() const;
  // An error if that daemon runs on another host, as it can when the home is on a network drive.
  absl::Status CheckOwnersHost() const;

 private:
  Home(std::filesystem::path path, Descriptor folder)
      : path_(std::move(path)), folder_(std::move(folder)) {}

  std::filesystem::path path_;
  Descriptor folder_;
};

// The environment variable's value, or nothing if it is not set.
std::string Variable(const char* name);

// The folder of the running program, where Hone's other programs are too.
std::filesystem::path ProgramFolder();

}  // namespace hone

#endif  // HONE_CORE_BASE_HOME_H_
