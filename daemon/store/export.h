#ifndef HONE_DAEMON_STORE_EXPORT_H_
#define HONE_DAEMON_STORE_EXPORT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/store/archive_file.h"
#include "daemon/store/database.h"

namespace hone {

// Writes an archive of the workloads with these names, or of all if there are none. Each study is
// read in a transaction of its own, so a slow sink holds up nobody.
absl::Status ExportArchive(Database& database, const std::vector<std::string>& names,
                           ByteSink sink);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_EXPORT_H_
