#ifndef HONE_CORE_WORKLOAD_SOURCE_SOURCE_H_
#define HONE_CORE_WORKLOAD_SOURCE_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone {

// Stands for an #include of one of the compiler's own headers, which no confined source may hold.
// The header's name follows, in angle brackets.
inline constexpr const char* kOwnHeaderPragma = "#pragma hone include ";

// Whether `name` can only mean a file within a folder that the compiler searches.
bool IsPlainHeaderName(absl::string_view name);

// Returns `text` with spaces in place of its comments, so that lines and columns do not move.
std::string BlankComments(std::string text);

// Maps a source's lines to their files, using its #line directives. The source must outlive the
// map.
class LineMap {
 public:
  explicit LineMap(absl::string_view source);

  // Returns "file:line" for a line of the source, counted from 1.
  std::string PlaceOf(int64_t line) const;
  // The same line's number in that file.
  int64_t NumberOf(int64_t line) const;

 private:
  struct Stretch {
    int64_t first = 0;  // The stretch's first line in the source.
    absl::string_view file;
    int64_t line = 0;  // The same line's number in `file`.
  };

  const Stretch& StretchOf(int64_t line) const;

  std::vector<Stretch> stretches_;
};

// Replaces each "<kernel>:57" in a build log of `source` with the real file and line. NVIDIA's
// compiler writes those because it ignores #line.
std::string RestoreLineNumbers(const std::string& log, const std::string& source);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_SOURCE_H_
