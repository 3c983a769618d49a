#ifndef HONE_CORE_WORKLOAD_SOURCE_H_
#define HONE_CORE_WORKLOAD_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone {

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
