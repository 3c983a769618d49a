#ifndef HONE_DAEMON_STORE_BACKUP_H_
#define HONE_DAEMON_STORE_BACKUP_H_

#include <filesystem>

#include "daemon/store/archive_file.h"

namespace hone {

// Gives `sink` the database in `file` as it was at one moment, while the daemon goes on writing. A
// temporary copy is made in the same folder. Only one backup runs at a time; a second is refused.
absl::Status BackUpDatabase(const std::filesystem::path& file, const ByteSink& sink);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_BACKUP_H_
