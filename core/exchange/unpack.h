#ifndef HONE_CORE_EXCHANGE_UNPACK_H_
#define HONE_CORE_EXCHANGE_UNPACK_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace hone {

// The text in a file's bytes, which may be gzipped, and are UTF-8 or have UTF-16's byte order mark.
// The result has no such mark. A file that inflates past `limit_bytes` is refused before any memory
// is spent on it.
absl::StatusOr<std::string> UnpackText(std::string bytes, int64_t limit_bytes);

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_UNPACK_H_
