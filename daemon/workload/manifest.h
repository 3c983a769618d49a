#ifndef HONE_DAEMON_WORKLOAD_MANIFEST_H_
#define HONE_DAEMON_WORKLOAD_MANIFEST_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/workload/files.h"
#include "daemon/workload/workload.h"

namespace hone {

// Reads the manifest in `files`, which may be a T1 file, and all that it names. Any error is
// INVALID_ARGUMENT, and names the file and the line.
absl::StatusOr<std::shared_ptr<Workload>> ReadManifest(Files& files);

}  // namespace hone

#endif  // HONE_DAEMON_WORKLOAD_MANIFEST_H_
