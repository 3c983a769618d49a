#ifndef HONE_DAEMON_STORE_BACKUP_H_
#define HONE_DAEMON_STORE_BACKUP_H_

#include <filesystem>

#include "daemon/store/archive_file.h"

namespace hone {

// Gives `sink` the database in `file` as it was at one moment, while its daemon goes on writing.
// The copy waits in the same folder. One backup runs at a time; another is refused.
absl::Status BackUpDatabase(const std::filesystem::path& file, const ByteSink& sink);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_BACKUP_H_
