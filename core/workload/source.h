#ifndef HONE_CORE_WORKLOAD_SOURCE_H_
#define HONE_CORE_WORKLOAD_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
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

// `text` with its comments turned into spaces, so that lines and columns stay where they were.
std::string BlankComments(std::string text);

// Where each line of a source came from, by its #line directives. The source must outlive it.
class LineMap {
 public:
  explicit LineMap(absl::string_view source);

  // "file:line" for a line of the source, counted from 1.
  std::string PlaceOf(int64_t line) const;

 private:
  struct Stretch {
    int64_t first = 0;  // In the source.
    absl::string_view file;
    int64_t line = 0;  // In the file.
  };
  std::vector<Stretch> stretches_;
};

// NVIDIA's compiler ignores #line, and reports "<kernel>:57". This puts the file and the line in
// place of each such reference to `source` in a build log.
std::string RestoreLineNumbers(const std::string& log, const std::string& source);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_H_
