#include "daemon/store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"
#include "daemon/store/query.h"

namespace hone {
namespace {

// Each reader holds two descriptors and up to 2 MiB of cache. Further reads wait for one of them.
constexpr int kReaderCount = 4;
// Checking a larger file would slow down each start, so damage in one is reported only when it is
// met.
constexpr uintmax_t kLargestCheckedBytes = 16 << 20;

absl::Status Damaged(const std::string& path, const std::string& cause) {
  return absl::DataLossError(
      absl::StrCat(path, " is damaged or is not Hone's database (", cause,
                   "); it is left untouched: restore a backup, or move it away to start afresh"));
}

// Runs `body`, and turns what it throws into an error.
absl::Status CatchErrors(const std::string& path, const std::function<absl::Status()>& body) {
  try {
    return body();
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode();
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return Damaged(path, error.what());
    const int cause = error.getExtendedErrorCode();
    if (code == SQLITE_FULL || cause == SQLITE_IOERR_WRITE || cause == SQLITE_IOERR_SHMSIZE) {
      return absl::ResourceExhaustedError(
          absl::StrCat("cannot write ", path, " (", error.what(),
                       "); what was stored is intact: make room on its disk, and try again"));
    }
    return absl::InternalError(absl::StrCat(path, ": ", error.what()));
  } catch (const absl::Status& refusal) {
    return refusal;
  } catch (const std::exception& error) {
    return Damaged(path, error.what());
  }
}

// Refuses a file that is damaged, newer or not Hone's. The connection is read-only, so it does not
// even fold the log into the file when it closes.
absl::Status CheckExistingFile(const std::string& path, int newest_version) {
  SqlConnection connection(path, SQLite::OPEN_READONLY);
  SQLite::Database& file = connection.sqlite();
  const auto number = [&](const char* sql) { return file.execAndGet(sql).getInt(); };
  if (number("SELECT count(*) FROM sqlite_schema") == 0) return absl::OkStatus();
  if (number("PRAGMA application_id") != kApplicationId) {
    return Damaged(path, "it belongs to another program");
  }
  const int version = number("PRAGMA user_version");
  if (version > newest_version) {
    return FailedPrecondition(
        path, " has schema version ", version, ", from a newer Hone; this one reads up to version ",
        newest_version, ". It is left untouched: upgrade Hone, or set HONE_HOME to another folder");
  }
  if (version < 1) return Damaged(path, "it has no schema version");
  if (std::filesystem::file_size(path) > kLargestCheckedBytes) return absl::OkStatus();
  const std::string report = file.execAndGet("PRAGMA quick_check(1)").getString();
  return report == "ok" ? absl::OkStatus() : Damaged(path, report);
}

bool WritesToRemovedFile(SQLite::Database& connection) {
  if (sqlite3_txn_state(connection.getHandle(), "main") != SQLITE_TXN_WRITE) return false;
  int has_moved = 0;
  sqlite3_file_control(connection.getHandle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  return has_moved != 0;
}

void Migrate(SQLite::Database& connection, absl::Span<const char* const> migrations) {
  SQLite::Transaction transaction(connection);
  size_t version = connection.execAndGet("PRAGMA user_version").getUInt();
  if (version >= migrations.size()) return;
  DefineMigrationFunctions(connection);
  for (; version < migrations.size(); ++version) connection.exec(migrations[version]);
  connection.exec(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                               "; PRAGMA user_version = ", version));
  transaction.commit();
}

absl::Status Transact(const std::string& path, SqlConnection& db,
                      SQLite::TransactionBehavior behavior, const Database::TransactionBody& body) {
  return CatchErrors(path, [&] {
    SQLite::Transaction transaction(db.sqlite(), behavior);
    const absl::Cleanup reset_before_rollback = [&] { db.ResetStatements(); };
    body(db);
    db.ResetStatements();
    if (WritesToRemovedFile(db.sqlite())) {
      return absl::DataLossError(path + " was removed or replaced, so honed stops; try again");
    }
    transaction.commit();
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path,
                                                         absl::Span<const char* const> migrations) {
  std::unique_ptr<Database> database(new Database(path));
  HONE_RETURN_IF_ERROR(CatchErrors(path, [&] {
    if (std::filesystem::exists(path)) {
      HONE_RETURN_IF_ERROR(CheckExistingFile(path, static_cast<int>(migrations.size())));
    }
    database->writer_ =
        std::make_unique<SqlConnection>(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    SQLite::Database& writer = database->writer_->sqlite();
    const bool has_log = writer.execAndGet("PRAGMA journal_mode = WAL").getString() == "wal";
    // With NORMAL, a commit outlives any crash of the daemon without waiting for the disk. A power
    // cut may undo the last commits, but leaves the file sound.
    writer.exec(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = OFF;"
        "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = ON");
    Migrate(writer, migrations);
    writer.exec("PRAGMA foreign_keys = ON");
    // Each reader opens all its files now, by reading. Later the descriptors may have run out, or
    // the path may name another file.
    for (int k = 0; has_log && k < kReaderCount; ++k) {
      database->readers_.push_back(std::make_unique<SqlConnection>(path, SQLite::OPEN_READONLY));
      database->readers_.back()->sqlite().exec("SELECT count(*) FROM sqlite_schema");
      database->idle_readers_.push_back(database->readers_.back().get());
    }
    return absl::OkStatus();
  }));
  return database;
}

Database::Database(std::string path) : path_(std::move(path)) {}

Database::~Database() = default;

absl::Status Database::Write(const TransactionBody& body) {
  const std::scoped_lock lock(writer_mutex_);
  // SQLite waits for another program's lock only in a transaction that has not read yet.
  return Transact(path_, *writer_, SQLite::TransactionBehavior::IMMEDIATE, body);
}

absl::Status Database::RunReader(const TransactionBody& body) {
  if (readers_.empty()) return Write(body);
  std::unique_lock lock(idle_mutex_);
  reader_returned_.wait(lock, [&] { return !idle_readers_.empty(); });
  SqlConnection* const reader = idle_readers_.back();  // The last one used has the warmest cache.
  idle_readers_.pop_back();
  lock.unlock();
  absl::Status status = Transact(path_, *reader, SQLite::TransactionBehavior::DEFERRED, body);
  lock.lock();
  idle_readers_.push_back(reader);
  reader_returned_.notify_one();
  return status;
}

absl::Status Database::EmptyLog() {
  const std::scoped_lock lock(writer_mutex_);
  return CatchErrors(path_, [&] {
    const bool is_in_use =
        writer_->sqlite().execAndGet("PRAGMA wal_checkpoint(TRUNCATE)").getInt() != 0;
    if (!is_in_use) return absl::OkStatus();
    return absl::AbortedError(absl::StrCat(
        "it is deleted, but a reader such as a backup is using ", path_,
        "-wal, which still holds a copy; `hone stop` removes that once the reader has finished"));
  });
}

}  // namespace hone
