#ifndef HONE_DAEMON_WORKLOAD_SOURCE_H_
#define HONE_DAEMON_WORKLOAD_SOURCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "daemon/workload/files.h"

namespace hone {

// The OpenCL C file at `path` as one self-contained text: each #include is replaced by its file,
// found beside the includer or else beside the manifest, and #line keeps the compiler's messages
// pointing at the originals. A missing file is an error, unless an #if may skip it.
absl::StatusOr<std::string> InlineIncludes(Files& files, const std::string& path);

// NVIDIA's compiler ignores #line, and reports "<kernel>:57". This puts the file and the line in
// place of each such reference to `source` in a build log.
std::string RestoreLineNumbers(const std::string& log, const std::string& source);

}  // namespace hone

#endif  // HONE_DAEMON_WORKLOAD_SOURCE_H_
