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

// Gives what `read` makes of each row.
auto AllRows(SQLite::Statement& row, const auto& read) {
  std::vector<decltype(read(row))> all;
  while (row.executeStep()) all.push_back(read(row));
  return all;
}

// Gives what `read` makes of the first row, if there is one.
auto FirstRow(SQLite::Statement& row, const auto& read) {
  return row.executeStep() ? std::optional(read(row)) : std::nullopt;
}

template <typename Message>
Message ParseColumn(const SQLite::Column& column) {
  Message message;
  if (!message.ParseFromString(column.getString())) throw std::runtime_error("a row is damaged");
  return message;
}

// These read a row's first column.
inline int64_t AsInteger(SQLite::Statement& row) { return row.getColumn(0).getInt64(); }
inline std::string AsText(SQLite::Statement& row) { return row.getColumn(0).getString(); }
template <typename Message>
Message AsMessage(SQLite::Statement& row) {
  return ParseColumn<Message>(row.getColumn(0));
}

// The first column of the first row, which must exist.
inline int64_t OneInteger(SQLite::Statement& row) { return FirstRow(row, AsInteger).value(); }

}  // namespace hone

#endif  // HONE_DAEMON_STORE_QUERY_H_
