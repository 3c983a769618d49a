#ifndef HONE_DAEMON_STORE_IMPORT_H_
#define HONE_DAEMON_STORE_IMPORT_H_

#include "absl/status/statusor.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/database.h"
#include "hone/v1/service.pb.h"

namespace hone {

// Adds what the archive holds and the database lacks, in one transaction.
//
// A trial that both have stays as it is here, unless the archive's is the same one gone further. A
// pin that is here stays too. Trials get new ids unless the database has never had any.
absl::StatusOr<v1::ImportResponse> ImportArchive(Database& database, const Archive& archive);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_IMPORT_H_
