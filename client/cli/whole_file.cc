#include "client/cli/whole_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/descriptor.h"
#include "core/base/home.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

constexpr mode_t kPermissions = S_IRWXU | S_IRWXG | S_IRWXO;
constexpr mode_t kUsualMode = 0666;

std::atomic<const char*> draft_to_remove = nullptr;

absl::Status CannotWrite(const std::string& path, int error) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", path, ": ", std::generic_category().message(error)));
}

// SQLite's header has Hone's application id at byte 68. Byte 18 tells a backup from a database
// in use, which is in WAL mode.
bool IsBackup(absl::string_view start) {
  constexpr size_t kModeAt = 18;
  constexpr size_t kApplicationAt = 68;
  return absl::StartsWith(start, "SQLite format 3") && start.size() > kApplicationAt &&
         start[kModeAt] == 1 && absl::StartsWith(start.substr(kApplicationAt), "Hone");
}

FileKind KindOf(const std::string& path) {
  std::string bytes(16 << 10, '\0');
  bytes.resize(
      std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  const absl::string_view start = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  const auto matches = [&](const char* opening, const char* mark) {
    return absl::StartsWith(start, opening) && absl::StrContains(start, mark);
  };
  if (matches("hone archive ", "\n")) return FileKind::kArchive;
  if (matches("strategy,", ",time_ms,status,compile_ms")) return FileKind::kCsv;
  if (matches("// Tuned OpenCL plans", "`hone export --header`")) return FileKind::kHeader;
  if (absl::StartsWith(start, kJunitStart)) return FileKind::kJunit;
  if (matches("<!doctype html>", "<title>Hone report</title>")) return FileKind::kReport;
  if (matches("{\"schema_version\"", "\"tuner\":\"Hone ")) return FileKind::kT4;
  return IsBackup(start) ? FileKind::kBackup : FileKind::kOther;
}

absl::Status CheckReplaceable(const OutputFile& file, const struct stat& earlier) {
  std::error_code ignored;
  for (const char* name : {"hone.db", "hone.db-wal", "hone.db-shm", "honed.lock"}) {
    if (!std::filesystem::equivalent(file.path, Home::Configured() / name, ignored)) continue;
    return Invalid(file.path, " is the daemon's database itself; name another file");
  }
  if (S_ISDIR(earlier.st_mode)) return CannotWrite(file.path, EISDIR);
  if (file.force) return absl::OkStatus();
  if ((earlier.st_mode & S_IWUSR) == 0) {
    return Invalid(file.path, " is read-only; name another file, or add --force");
  }
  if (earlier.st_size == 0 || (file.kind != FileKind::kOther && KindOf(file.path) == file.kind)) {
    return absl::OkStatus();
  }
  return Invalid(
      file.path,
      " exists, and is not an earlier output of this kind; name another file, or add --force");
}

extern "C" void RemoveDraftAndEnd(int signal) {
  if (const char* path = draft_to_remove) unlink(path);
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

// A temporary file beside `path`. It is removed when this object is destroyed, or when a signal
// ends the program. Only one may exist at a time.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& path) : path_(path.parent_path() / ".hone-XXXXXX") {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ}) {
      const auto before = std::signal(signal, RemoveDraftAndEnd);
      if (before != SIG_DFL) std::ignore = std::signal(signal, before);
    }
    draft_to_remove = path_.c_str();
    file_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_.valid()) unlink(path_.c_str());
    draft_to_remove = nullptr;
  }

  const std::string& path() const { return path_; }
  const Descriptor& file() const { return file_; }

 private:
  std::string path_;
  Descriptor file_;
};

// Where a file goes once its links are followed, and the file that is there now.
struct Destination {
  std::filesystem::path path;
  std::optional<struct stat> earlier;
};

absl::StatusOr<Destination> FindDestination(const OutputFile& file) {
  Destination place{file.path};
  if (struct stat earlier{}; stat(file.path.c_str(), &earlier) == 0) {
    HONE_RETURN_IF_ERROR(CheckReplaceable(file, earlier));
    place.earlier = earlier;
  } else if (errno == ELOOP) {
    return CannotWrite(file.path, ELOOP);
  }
  for (std::error_code error; std::filesystem::is_symlink(place.path, error);) {
    place.path = place.path.parent_path() / std::filesystem::read_symlink(place.path, error);
  }
  return place;
}

mode_t ModeOfNewFiles() {
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  umask(mask);
  return kUsualMode & ~mask;
}

}  // namespace

absl::Status WriteBytes(std::ostream& out, const std::string& bytes, const std::string& file) {
  return (out << bytes).flush() ? absl::OkStatus() : CannotWrite(file, errno);
}

absl::Status CheckWritable(const OutputFile& file) {
  if (std::error_code error; std::filesystem::is_other(file.path, error)) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Destination place, FindDestination(file));
  const Draft draft(place.path);
  return draft.file().valid() ? absl::OkStatus() : CannotWrite(file.path, errno);
}

absl::Status WriteWholeFile(const OutputFile& file,
                            const std::function<absl::Status(std::ostream&)>& write) {
  std::error_code error;
  if (std::filesystem::is_other(file.path, error)) {
    std::ofstream out(file.path, std::ios::binary);
    return out ? write(out) : CannotWrite(file.path, errno);
  }
  HONE_ASSIGN_OR_RETURN(const Destination place, FindDestination(file));
  const auto& [path, earlier] = place;
  const Draft draft(path);
  if (!draft.file().valid()) return CannotWrite(file.path, errno);
  std::ofstream out(draft.path(), std::ios::binary);
  HONE_RETURN_IF_ERROR(write(out));

  mode_t mode = earlier ? earlier->st_mode & kPermissions : ModeOfNewFiles();
  if (file.is_private) mode &= S_IRWXU;
  // Only root can keep another's owner, and some file systems have neither owners nor modes.
  if (earlier) std::ignore = fchown(draft.file().get(), earlier->st_uid, earlier->st_gid);
  fchmod(draft.file().get(), mode);
  // The data must reach the disk before the rename, or a power cut could leave neither file.
  if (fsync(draft.file().get()) != 0 || rename(draft.path().c_str(), path.c_str()) != 0) {
    return CannotWrite(file.path, errno);
  }
  return absl::OkStatus();
}

absl::Status WriteWholeFile(const OutputFile& file, const std::string& bytes) {
  return WriteWholeFile(file, [&](std::ostream& out) { return WriteBytes(out, bytes, file.path); });
}

}  // namespace hone::cli
