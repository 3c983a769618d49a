// The small files that hold settings and credentials. No error quotes their contents.

#ifndef HONE_CORE_BASE_PRIVATE_FILES_H_
#define HONE_CORE_BASE_PRIVATE_FILES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/text.h"

namespace hone {

inline auto ReadSmallText(const std::filesystem::path& path) { return ReadTextFile(path); }

// One token to a line, and at least one. Blank lines and those that start with "#" are skipped.
// A missing file is called by its `setting`, since its name may be a token put there by mistake.
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path,
                                                    const char* setting);

}  // namespace hone

#endif  // HONE_CORE_BASE_PRIVATE_FILES_H_
