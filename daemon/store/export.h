#ifndef HONE_DAEMON_STORE_EXPORT_H_
#define HONE_DAEMON_STORE_EXPORT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/database.h"
#include "daemon/store/versions.h"

namespace hone {

// Each writes an archive, with each distinct file once. A study is read in a transaction of its
// own, so a slow sink holds up nobody.

// Of all that is stored under these names, or under any if there are none.
absl::Status ExportArchive(Database& database, const std::vector<std::string>& names,
                           ByteSink sink);

// Of these versions, and of the results that they have a use for. The first of each name is the one
// that it means.
absl::Status ExportVersions(Database& database, const Versions& versions, ByteSink sink);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_EXPORT_H_
