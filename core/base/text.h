#ifndef HONE_CORE_BASE_TEXT_H_
#define HONE_CORE_BASE_TEXT_H_

// Reads the text that users write. Safe from any thread. No error quotes a file's contents, which
// may be secret.

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/workload_limits.h"

namespace hone {

// Returns `bytes` with U+FFFD in place of anything that is not UTF-8, as Protobuf's strings
// require.
std::string ValidUtf8(const std::string& bytes);

// Returns `text` as one word that a shell passes on whole.
std::string ShellWord(const std::string& text);

// Returns a text file's contents as valid UTF-8, with "\n" line ends and no byte order mark.
// `bytes` are UTF-8, or UTF-16 that starts with a byte order mark. Fails with INVALID_ARGUMENT,
// naming `path`, if they are not text. Strategies' keys hash the result, so it must not change.
absl::StatusOr<std::string> DecodeText(const std::string& path, std::string bytes);

// Reads a file or a pipe, which may be gzipped, and decodes it with DecodeText(). Fails with
// INVALID_ARGUMENT if it cannot be read, or holds more than `limit_bytes` once inflated.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path,
                                         int64_t limit_bytes = kMaxTextFileBytes);

}  // namespace hone

#endif  // HONE_CORE_BASE_TEXT_H_
