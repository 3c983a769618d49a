#ifndef HONE_DAEMON_SERVICE_ARCHIVED_VERSION_H_
#define HONE_DAEMON_SERVICE_ARCHIVED_VERSION_H_

#include "daemon/service/catalog.h"
#include "daemon/store/archive_file.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

// Registers the archive's current workloads without changing any name's meaning, and lists them
// with each study's pin or last winner. It stores none of the archive's results.
absl::StatusOr<v1::Version> RegisterArchivedVersion(Catalog& catalog, const Archive& archive);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_ARCHIVED_VERSION_H_
