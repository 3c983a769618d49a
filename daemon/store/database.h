#ifndef HONE_DAEMON_STORE_DATABASE_H_
#define HONE_DAEMON_STORE_DATABASE_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "daemon/store/changes.h"
#include "daemon/store/schema.h"

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace hone {

// The one connection to Hone's SQLite file. Safe from any thread: transactions take turns, so no
// caller ever finds the database locked.
class Database {
 public:
  // Creates the file, or brings it up to the last of `migrations`. A file that is newer, damaged
  // or not Hone's is refused and left as it is.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::string& path, absl::Span<const char* const> migrations = Migrations());
  ~Database();

  // Runs `body` as one transaction. If it throws, nothing of it is stored; a thrown absl::Status
  // is the result. It runs again if another program held the file when it first wrote.
  absl::Status Transact(const std::function<void()>& body);

  // Keeps other threads' transactions out for as long as the result is held, if their turn ends
  // within `wait`. Otherwise the result owns nothing.
  std::unique_lock<std::recursive_timed_mutex> TryToHold(absl::Duration wait) {
    return {mutex_, absl::ToChronoNanoseconds(wait)};
  }

  // Empties the write-ahead log, which still holds what has been deleted.
  absl::Status EmptyLog();

  // For use within Transact(): the statement, prepared once, reset, and with nothing bound.
  SQLite::Statement& Prepare(const char* sql);

  // Writers note here what they have changed, once it is committed.
  Changes& changes() { return changes_; }

 private:
  Database(std::string path, std::unique_ptr<SQLite::Database> connection);

  const std::string path_;
  Changes changes_;
  std::recursive_timed_mutex mutex_;
  std::unique_ptr<SQLite::Database> connection_;
  std::map<const char*, std::unique_ptr<SQLite::Statement>> statements_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_DATABASE_H_
