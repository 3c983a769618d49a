// Reads the files that hold access tokens. No error quotes their contents.

#ifndef HONE_CORE_BASE_PRIVATE_FILES_H_
#define HONE_CORE_BASE_PRIVATE_FILES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// Reads one token from each line, skipping blank lines and those that start with "#". Fails if
// there is none. The error for a missing file names `setting` and not `path`, which may be a token
// that was put there by mistake.
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path,
                                                    const char* setting);

}  // namespace hone

#endif  // HONE_CORE_BASE_PRIVATE_FILES_H_
