#ifndef HONE_CORE_BASE_TEXT_H_
#define HONE_CORE_BASE_TEXT_H_

#include <string>

#include "absl/status/statusor.h"

namespace hone {

// `bytes` with anything that is not UTF-8 replaced, as Protobuf's strings require.
std::string ValidUtf8(const std::string& bytes);

// A text file's contents as UTF-8 with "\n" line ends and no byte order mark.
absl::StatusOr<std::string> DecodeText(const std::string& path, const std::string& bytes);

}  // namespace hone

#endif  // HONE_CORE_BASE_TEXT_H_
