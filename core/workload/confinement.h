// Keeps a workload's kernels from making the compiler open files. See docs/manifest.md.

#ifndef HONE_CORE_WORKLOAD_CONFINEMENT_H_
#define HONE_CORE_WORKLOAD_CONFINEMENT_H_

#include <string>

#include "absl/status/statusor.h"

namespace hone {

// `source`, whose own includes are inlined, with no directive left that opens a file. One in the
// code is an error that names its place. One in a comment becomes an #error, since compilers differ
// over where comments are. Also refuses the operators and assembler directives that open files,
// unless macros put them together.
absl::StatusOr<std::string> ConfineSource(const std::string& source);

// Fails unless `text` can be a macro's body: one line that closes its comments and opens no file.
absl::Status CheckMacroText(const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_CONFINEMENT_H_
