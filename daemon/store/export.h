#ifndef HONE_DAEMON_STORE_EXPORT_H_
#define HONE_DAEMON_STORE_EXPORT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/database.h"
#include "daemon/store/versions.h"

namespace hone {

// Each function writes an archive that holds each distinct file once. Each study is read in a
// transaction of its own, so a slow sink keeps none open.

// Exports all that is stored under these workload names or, if there are none, under any name.
absl::Status ExportArchive(Database& database, const std::vector<std::string>& names,
                           ByteSink sink);

// Exports these versions of workloads, and the results that apply to them. A name will refer to the
// first of its versions.
absl::Status ExportVersions(Database& database, const Versions& versions, ByteSink sink);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_EXPORT_H_
