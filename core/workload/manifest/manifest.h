#ifndef HONE_CORE_WORKLOAD_MANIFEST_MANIFEST_H_
#define HONE_CORE_WORKLOAD_MANIFEST_MANIFEST_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/workload.h"

namespace hone {

// Reads the manifest in `files`, which may be a T1 file, and every file that it names. Any error is
// INVALID_ARGUMENT, and names the file and the line.
absl::StatusOr<std::shared_ptr<Workload>> ReadManifest(Files& files);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_MANIFEST_H_
