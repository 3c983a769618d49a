// SQL helpers for the store's own files. They report errors by throwing.

#ifndef HONE_DAEMON_STORE_QUERY_H_
#define HONE_DAEMON_STORE_QUERY_H_

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <google/protobuf/message_lite.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/store/database.h"

namespace hone {

// Used from one thread at a time. Each call may throw SQLite::Exception.
class SqlConnection {
 public:
  // Waits a few seconds for a lock that another program, such as the sqlite3 shell, holds.
  SqlConnection(const std::string& path, int open_flags) : sqlite_(path, open_flags, 5000) {}

  SQLite::Database& sqlite() { return sqlite_; }

  // Gives the statement, reset and with nothing bound. It is prepared only once, and is known by
  // the address of `sql`, which must therefore be a literal.
  SQLite::Statement& Prepare(const char* sql) {
    SQLite::Statement& statement = statements_.try_emplace(sql, sqlite_, sql).first->second;
    statement.tryReset();
    statement.clearBindings();
    return statement;
  }

  // A statement that has rows left would keep its transaction open.
  void ResetStatements() {
    for (auto& [sql, statement] : statements_) statement.tryReset();
  }

 private:
  SQLite::Database sqlite_;
  std::map<const char*, SQLite::Statement> statements_;
};

struct Blob {
  absl::string_view bytes;
};

inline void Bind(SQLite::Statement& statement, int position, const Blob& blob) {
  statement.bind(position, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
}

// An enum is stored as its number, and a message as a blob.
template <typename T>
void Bind(SQLite::Statement& statement, int position, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    statement.bind(position, static_cast<int>(value));
  } else if constexpr (std::is_base_of_v<google::protobuf::MessageLite, T>) {
    Bind(statement, position, Blob{value.SerializeAsString()});
  } else {
    statement.bind(position, value);
  }
}

template <typename T>
void Bind(SQLite::Statement& statement, int position, const std::optional<T>& value) {
  if (value) Bind(statement, position, *value);
}

// Gives the statement with `values` bound to its parameters, ready to step. An absent value is
// NULL.
template <typename... Values>
SQLite::Statement& Query(SqlConnection& db, const char* sql, const Values&... values) {
  SQLite::Statement& statement = db.Prepare(sql);
  [[maybe_unused]] int position = 0;
  (Bind(statement, ++position, values), ...);
  return statement;
}

// Runs a statement that gives no rows. Gives the number of rows that it has changed.
int Execute(SqlConnection& db, const char* sql, const auto&... values) {
  return Query(db, sql, values...).exec();
}

// Whether the query gives any row.
bool Exists(SqlConnection& db, const char* sql, const auto&... values) {
  return Query(db, sql, values...).executeStep();
}

template <typename Message>
Message ParseColumn(const SQLite::Column& column) {
  Message message;
  if (!message.ParseFromString(column.getString())) throw std::runtime_error("a row is damaged");
  return message;
}

// Reads the first column of the current row, as an integer, a text or a message.
template <typename T>
T FromRow(SQLite::Statement& row) {
  if constexpr (std::is_same_v<T, int64_t>) {
    return row.getColumn(0).getInt64();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return row.getColumn(0).getString();
  } else {
    return ParseColumn<T>(row.getColumn(0));
  }
}

// These run a query, and read all its rows, or the first if there is one, with FromRow().
template <typename T>
std::vector<T> All(SqlConnection& db, const char* sql, const auto&... values) {
  std::vector<T> all;
  for (auto& row = Query(db, sql, values...); row.executeStep();) all.push_back(FromRow<T>(row));
  return all;
}
template <typename T>
std::optional<T> First(SqlConnection& db, const char* sql, const auto&... values) {
  SQLite::Statement& row = Query(db, sql, values...);
  return row.executeStep() ? std::optional(FromRow<T>(row)) : std::nullopt;
}

// The first column of the first row, which must exist.
inline int64_t OneInteger(SQLite::Statement& row) {
  row.executeStep();
  return FromRow<int64_t>(row);
}

}  // namespace hone

#endif  // HONE_DAEMON_STORE_QUERY_H_
