#ifndef HONE_CLIENT_CLI_WHOLE_FILE_H_
#define HONE_CLIENT_CLI_WHOLE_FILE_H_

#include <functional>
#include <ostream>
#include <string>

#include "absl/status/status.h"

namespace hone::cli {

// Writes `bytes` through to `out`, which an error calls `file`.
absl::Status WriteBytes(std::ostream& out, const std::string& bytes, const std::string& file);

// Has `write` fill the file. An earlier file stays until the new one is whole; a pipe or a device
// is written in place.
absl::Status WriteWholeFile(const std::string& file,
                            const std::function<absl::Status(std::ostream&)>& write);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_WHOLE_FILE_H_
