#ifndef HONE_CORE_WORKLOAD_INLINER_H_
#define HONE_CORE_WORKLOAD_INLINER_H_

// Strategies' keys hash the inlined text, so any change to it retires stored trials.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/files.h"

namespace hone {

// What becomes of an #include that every build would find empty, as by an include guard.
enum class Repeats : uint8_t {
  kKept,  // Unless the source would pass a limit. Keys hash this text.
  kDropped,
};

// The OpenCL C file at `path` as one self-contained text: each #include is replaced by its file,
// found beside the includer or else beside the manifest, and #line keeps the compiler's messages
// pointing at the originals. A file that cannot be had is an error, unless an #if may skip it; then
// it is an #error, as is a self-inclusion that goes too deep. The text has passed ConfineSource().
absl::StatusOr<std::string> InlineIncludes(Files& files, const std::string& path,
                                           Repeats repeats = Repeats::kKept);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_INLINER_H_
