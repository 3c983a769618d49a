#ifndef HONE_CORE_WORKLOAD_SOURCE_INLINER_H_
#define HONE_CORE_WORKLOAD_SOURCE_INLINER_H_

// Strategies' keys hash the inlined text, so any change to it retires stored trials.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/language.h"

namespace hone {

// What to do with an #include that yields nothing in every build, as under an include guard.
enum class Repeats : uint8_t {
  kKept,  // Inline it anyway, unless the source would exceed a limit. Keys hash this text.
  kDropped,
};

// Returns the source file at `path` as one self-contained text that has passed ConfineSource().
// Each #include is replaced by its file, which is looked for beside the includer and then beside
// the manifest. #line directives keep the compiler's messages pointing at the original files. A
// missing file is an error, unless it is included under an #if. Then it becomes an #error, as does
// a self-inclusion that goes too deep. In C++, a missing file that may be one of the compiler's own
// headers becomes a line that starts with kOwnHeaderPragma.
absl::StatusOr<std::string> InlineIncludes(Files& files, const std::string& path,
                                           Repeats repeats = Repeats::kKept,
                                           v1::Language language = v1::LANGUAGE_OPENCL);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_INLINER_H_
