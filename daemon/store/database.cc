#include "daemon/store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"

namespace hone {
namespace {

// Another program, such as the sqlite3 shell, may hold the file for a moment.
constexpr int kBusyTimeoutMs = 5000;
// Reading a larger file through would slow each start. Damage in one is reported when it is met.
constexpr uintmax_t kLargestCheckedBytes = 16 << 20;

absl::Status Damaged(const std::string& path, const std::string& cause) {
  return absl::DataLossError(
      absl::StrCat(path, " is damaged or is not Hone's database (", cause,
                   "); it is left untouched: restore a backup, or move it away to start afresh"));
}

absl::Status Guarded(const std::string& path, const std::function<absl::Status()>& body) {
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

// Looks through a connection that cannot write, nor fold the log into the file when it closes.
absl::Status Inspect(const std::string& path, int newest_version) {
  SQLite::Database file(path, SQLite::OPEN_READONLY, kBusyTimeoutMs);
  const auto number = [&](const char* sql) { return file.execAndGet(sql).getInt(); };
  if (number("SELECT count(*) FROM sqlite_schema") == 0) return absl::OkStatus();
  if (number("PRAGMA application_id") != kApplicationId) {
    return Damaged(path, "it belongs to another program");
  }
  const int version = number("PRAGMA user_version");
  if (version > newest_version) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " has schema version ", version,
                     ", from a newer Hone; this one reads up to version ", newest_version,
                     ". It is left untouched: upgrade Hone, or set HONE_HOME to another folder"));
  }
  if (version < 1) return Damaged(path, "it has no schema version");
  if (std::filesystem::file_size(path) > kLargestCheckedBytes) return absl::OkStatus();
  const std::string verdict = file.execAndGet("PRAGMA quick_check(1)").getString();
  return verdict == "ok" ? absl::OkStatus() : Damaged(path, verdict);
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

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path,
                                                         absl::Span<const char* const> migrations) {
  std::unique_ptr<SQLite::Database> connection;
  HONE_RETURN_IF_ERROR(Guarded(path, [&] {
    if (std::filesystem::exists(path)) {
      HONE_RETURN_IF_ERROR(Inspect(path, static_cast<int>(migrations.size())));
    }
    connection = std::make_unique<SQLite::Database>(
        path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyTimeoutMs);
    // With NORMAL, a commit outlives any crash of the daemon without waiting for the disk. A power
    // cut may undo the last commits, but leaves the file sound.
    connection->exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = OFF;"
        "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = ON");
    Migrate(*connection, migrations);
    connection->exec("PRAGMA foreign_keys = ON");
    return absl::OkStatus();
  }));
  return std::unique_ptr<Database>(new Database(path, std::move(connection)));
}

Database::Database(std::string path, std::unique_ptr<SQLite::Database> connection)
    : path_(std::move(path)), connection_(std::move(connection)) {}

Database::~Database() = default;

absl::Status Database::Transact(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  const auto reset_statements = [&] {
    for (const auto& [sql, statement] : statements_) statement->tryReset();
  };
  const auto run = [&](SQLite::TransactionBehavior behavior) {
    SQLite::Transaction transaction(*connection_, behavior);
    const absl::Cleanup reset_before_rollback = reset_statements;
    body();
    reset_statements();
    if (WritesToRemovedFile(*connection_)) {
      return absl::DataLossError(path_ + " was removed or replaced, so honed stops; try again");
    }
    transaction.commit();
    return absl::OkStatus();
  };
  return Guarded(path_, [&] {
    try {
      return run(SQLite::TransactionBehavior::DEFERRED);
    } catch (const SQLite::Exception& error) {
      // SQLite does not wait for a lock in a transaction that has read. Taking the lock first in
      // every one would make readers wait too.
      if (error.getErrorCode() != SQLITE_BUSY) throw;
      return run(SQLite::TransactionBehavior::IMMEDIATE);
    }
  });
}

absl::Status Database::EmptyLog() {
  const std::scoped_lock lock(mutex_);
  return Guarded(path_, [&] {
    connection_->exec("PRAGMA wal_checkpoint(TRUNCATE)");
    return absl::OkStatus();
  });
}

SQLite::Statement& Database::Prepare(const char* sql) {
  if (!statements_.contains(sql)) {
    statements_.emplace(sql, std::make_unique<SQLite::Statement>(*connection_, sql));
  }
  SQLite::Statement& statement = *statements_.at(sql);
  statement.tryReset();
  statement.clearBindings();
  return statement;
}

}  // namespace hone
