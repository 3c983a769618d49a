// Keeps a workload's kernels from making the compiler open files. See docs/reference/manifest.md.

#ifndef HONE_CORE_WORKLOAD_SOURCE_CONFINEMENT_H_
#define HONE_CORE_WORKLOAD_SOURCE_CONFINEMENT_H_

#include <string>

#include "absl/status/statusor.h"

namespace hone {

// Returns `source`, whose includes are already inlined, with no directive left that opens a file.
// Such a directive in the code is an error that names its line. Inside a comment it is turned into
// an #error, since compilers disagree about where comments end. Operators and assembler directives
// that open files are refused too, but are not detected if macros assemble them.
absl::StatusOr<std::string> ConfineSource(const std::string& source);

// Fails unless `text` can be a macro's body: one line that closes its comments and opens no file.
absl::Status CheckMacroText(const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_CONFINEMENT_H_
