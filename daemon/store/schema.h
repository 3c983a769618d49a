#ifndef HONE_DAEMON_STORE_SCHEMA_H_
#define HONE_DAEMON_STORE_SCHEMA_H_

#include "absl/types/span.h"

namespace SQLite {
class Database;
}  // namespace SQLite

namespace hone {

// Marks a SQLite file as Hone's: "Hone" in ASCII.
inline constexpr int kApplicationId = 0x486F6E65;

// The SQL that takes a database from each version to the next, starting from an empty one. The
// schema's version is their count. A released step never changes; a change is a new step.
absl::Span<const char* const> Migrations();

// Defines the SQL functions that those steps call. The steps also need foreign keys to be off.
void DefineMigrationFunctions(SQLite::Database& connection);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_SCHEMA_H_
