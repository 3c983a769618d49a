#include "daemon/store/backup.h"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Database.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "core/base/descriptor.h"
#include "core/base/status.h"

namespace hone {
namespace {

absl::Status CopyDatabase(const std::string& file, const std::string& copy) try {
  constexpr int kLockTimeoutMs = 5000;
  // In WAL mode, a reader with a connection of its own keeps one snapshot and blocks no writer.
  SQLite::Database from(file, SQLite::OPEN_READONLY, kLockTimeoutMs);
  SQLite::Database to(copy, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  to.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  if (SQLite::Backup(to, from).executeStep() != SQLITE_DONE) {
    return absl::UnavailableError(file + " is locked by another program");
  }
  // This makes the copy a single file, which can be opened even on a read-only disk.
  to.exec("PRAGMA journal_mode = DELETE");
  return absl::OkStatus();
} catch (const SQLite::Exception& error) {
  const int code = error.getErrorCode();
  return {code == SQLITE_FULL || code == SQLITE_IOERR ? absl::StatusCode::kResourceExhausted
                                                      : absl::StatusCode::kInternal,
          absl::StrCat("cannot copy ", file, " (", error.what(),
                       "); a backup needs as much room beside it as it takes")};
}

}  // namespace

absl::Status BackUpDatabase(const std::filesystem::path& file, const ByteSink& sink) {
  constexpr std::streamsize kPieceBytes = 1 << 20;
  const Descriptor folder(open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    return absl::ResourceExhaustedError("another backup is under way");
  }
  const std::string copy = file.string() + ".backup";
  unlink(copy.c_str());  // A daemon that was killed may have left one.
  const absl::Cleanup remove_copy = [&] { unlink(copy.c_str()); };
  HONE_RETURN_IF_ERROR(CopyDatabase(file, copy));
  std::ifstream input(copy, std::ios::binary);
  for (std::string piece(kPieceBytes, '\0'); input;) {
    piece.resize(input.read(piece.data(), kPieceBytes).gcount());
    HONE_RETURN_IF_ERROR(sink(piece));
  }
  return input.eof() ? absl::OkStatus() : absl::InternalError("cannot read " + copy);
}

}  // namespace hone
