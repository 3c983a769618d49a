#ifndef HONE_DAEMON_STORE_IMPORT_H_
#define HONE_DAEMON_STORE_IMPORT_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/workload.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/database.h"
#include "hone/v1/service.pb.h"

namespace hone {

// Decides which version each of the archive's workload names refers to after an import.
struct NameRules {
  std::vector<std::shared_ptr<const Workload>> built_in;
  // Whether a name may move to a version that computes something else.
  bool replace = false;
};

// Adds what the archive holds and the database lacks, in one transaction.
//
// A trial that both have stays as it is here, unless the archive's continues it or has found it to
// be wrong. A pin that is here stays too. Trials get new ids unless the database has never had any.
// A name moves to the archive's latest version if the name is free, or if that version is new here
// and computes the same thing.
absl::StatusOr<v1::ImportResponse> ImportArchive(Database& database, const Archive& archive,
                                                 const NameRules& names = {});

}  // namespace hone

#endif  // HONE_DAEMON_STORE_IMPORT_H_
