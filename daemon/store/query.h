// Shorthand for the store's own files.

#ifndef HONE_DAEMON_STORE_QUERY_H_
#define HONE_DAEMON_STORE_QUERY_H_

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Statement.h>
#include <google/protobuf/message_lite.h>

#include <optional>
#include <stdexcept>

#include "absl/strings/string_view.h"
#include "daemon/store/database.h"

namespace hone {

struct Blob {
  absl::string_view bytes;
};

inline void Bind(SQLite::Statement& statement, int position, const Blob& blob) {
  statement.bind(position, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
}

template <typename T>
void Bind(SQLite::Statement& statement, int position, const T& value) {
  statement.bind(position, value);
}

template <typename T>
void Bind(SQLite::Statement& statement, int position, const std::optional<T>& value) {
  if (value) Bind(statement, position, *value);
}

// The statement with `values` bound to its parameters, ready to step.
template <typename... Values>
SQLite::Statement& Query(Database& database, const char* sql, const Values&... values) {
  SQLite::Statement& statement = database.Prepare(sql);
  [[maybe_unused]] int position = 0;
  (Bind(statement, ++position, values), ...);
  return statement;
}

// The first column of the first row, which must exist.
inline int64_t OneInteger(SQLite::Statement& statement) {
  statement.executeStep();
  return statement.getColumn(0).getInt64();
}

inline void ParseColumn(const SQLite::Column& column, google::protobuf::MessageLite& message) {
  if (!message.ParseFromString(column.getString())) throw std::runtime_error("a row is damaged");
}

}  // namespace hone

#endif  // HONE_DAEMON_STORE_QUERY_H_
