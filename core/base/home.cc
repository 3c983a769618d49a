#include "core/base/home.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <fstream>

#include "core/base/status.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

absl::Status UnusableHomeError(const fs::path& path, const std::error_code& error) {
  return FailedPrecondition("cannot use ", path.string(), " as Hone's home: ", error.message(),
                            "; set HONE_HOME");
}

}  // namespace

std::string EnvironmentVariable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

fs::path Home::Configured() {
  if (fs::path home = EnvironmentVariable("HONE_HOME"); !home.empty()) return home;
  if (const fs::path state = EnvironmentVariable("XDG_STATE_HOME"); state.is_absolute())
    return state / "hone";
  const fs::path user = EnvironmentVariable("HOME");
  return user.empty() ? user : user / ".local/state/hone";
}

absl::StatusOr<Home> Home::Open() { return Open(Configured()); }

absl::StatusOr<Home> Home::Open(const fs::path& place) {
  if (place.empty()) return FailedPrecondition("set HONE_HOME or HOME");
  std::error_code error;
  const fs::path path = fs::absolute(place, error);
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return UnusableHomeError(path, error);
  Descriptor folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.valid()) return UnusableHomeError(path, {errno, std::generic_category()});
  return Home(path, std::move(folder));
}

std::string Home::ShortSocketPath() const {
  return absl::StrCat("/proc/self/fd/", folder_.get(), "/", socket().filename().string());
}

absl::StatusOr<Descriptor> Home::Lock() const {
  Descriptor file(openat(folder_.get(), lock().filename().c_str(), O_RDWR | O_CREAT | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (!file.valid()) return UnusableHomeError(path_, {errno, std::generic_category()});
  struct flock whole = {.l_type = F_WRLCK};
  if (fcntl(file.get(), F_SETLK, &whole) == 0) {
    const std::string host = HostName() + "\n";
    std::ignore = pwrite(file.get(), host.data(), host.size(), 0);  // Only messages use the name.
    return file;
  }
  if (errno != EAGAIN && errno != EACCES)
    return UnusableHomeError(path_, {errno, std::generic_category()});
  HONE_RETURN_IF_ERROR(CheckOwnersHost());
  return absl::AlreadyExistsError(absl::StrCat("honed is already running on ", path_.string(),
                                               ", with pid ", Owner().value_or(0),
                                               "; `hone stop` stops it"));
}

std::optional<pid_t> Home::Owner() const {
  const Descriptor file(openat(folder_.get(), lock().filename().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole = {.l_type = F_WRLCK};
  if (fcntl(file.get(), F_GETLK, &whole) != 0 || whole.l_type == F_UNLCK) return std::nullopt;
  return whole.l_pid;
}

absl::Status Home::CheckAccess() const {
  if (faccessat(folder_.get(), lock().filename().c_str(), R_OK, AT_EACCESS) == 0 ||
      errno == ENOENT) {
    return absl::OkStatus();
  }
  return UnusableHomeError(path_, {errno, std::generic_category()});
}

absl::Status Home::CheckOwnersHost() const {
  std::string host;
  std::ifstream(lock()) >> host;
  if (!Owner() || host.empty() || host == HostName()) return absl::OkStatus();
  return FailedPrecondition(
      path_.string(), " is in use by the honed of the host ", host,
      "; set HONE_HOME to a folder of this host's own, or run `hone stop` there");
}

fs::path ProgramFolder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

}  // namespace hone
