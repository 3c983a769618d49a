#ifndef HONE_DAEMON_STORE_DATABASE_H_
#define HONE_DAEMON_STORE_DATABASE_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "daemon/store/changes.h"
#include "daemon/store/schema.h"

namespace hone {

// One connection to SQLite, with its prepared statements. See query.h.
class SqlConnection;

// Hone's SQLite file. Writers take turns on one connection. Readers have a few others, so they
// never wait for a writer. Safe from any thread.
//
// The body of a transaction uses only the connection that it is given, on which it sees its own
// writes. It fails by throwing: a thrown absl::Status is the result, and any other exception
// becomes an error that names the file.
class Database {
 public:
  using TransactionBody = std::function<void(SqlConnection&)>;

  // Creates the file, or brings it up to the last of `migrations`. A file that is newer, damaged
  // or not Hone's is refused and left as it is. A ":memory:" database can have only one
  // connection, so its readers take turns with its writers.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::string& path, absl::Span<const char* const> migrations = Migrations());
  ~Database();

  // Runs `body` as one transaction. If that fails, nothing of it is stored.
  absl::Status Write(const TransactionBody& body);

  // Gives what `body` returns. It sees all that was committed before it began, and nothing later.
  // It cannot write.
  template <typename Body, typename Result = std::invoke_result_t<Body, SqlConnection&>>
  absl::StatusOr<Result> Read(const Body& body) {
    Result result{};
    absl::Status status = RunReader([&](SqlConnection& db) { result = body(db); });
    if (!status.ok()) return status;
    return result;
  }

  // Empties the write-ahead log, which still holds what has been deleted. ABORTED if a reader
  // keeps the log in use for seconds.
  absl::Status EmptyLog();

  // A writer notes here what it has changed, after the commit. So a reader that takes
  // Changes::Now() before it reads either sees a change or is told of it.
  Changes& changes() { return changes_; }

 private:
  explicit Database(std::string path);
  absl::Status RunReader(const TransactionBody& body);

  const std::string path_;
  Changes changes_;

  std::mutex writer_mutex_;
  // Declared before the readers so that it closes last, which folds the log into the file.
  std::unique_ptr<SqlConnection> writer_;

  std::vector<std::unique_ptr<SqlConnection>> readers_;  // Fixed once Open() has returned.
  std::mutex idle_mutex_;
  std::condition_variable reader_returned_;
  std::vector<SqlConnection*> idle_readers_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_DATABASE_H_
