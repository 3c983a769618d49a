// The one way in which a command writes a user's file.

#ifndef HONE_CLIENT_CLI_WHOLE_FILE_H_
#define HONE_CLIENT_CLI_WHOLE_FILE_H_

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>

#include "absl/status/status.h"

namespace hone::cli {

// A file may replace only an earlier file of its own kind. A file of kind kOther replaces none.
enum class FileKind : uint8_t { kOther, kArchive, kBackup, kCsv, kHeader, kJunit, kReport, kT4 };

// How a file of kind kJunit starts.
inline constexpr const char* kJunitStart =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hone test\">\n";

struct OutputFile {
  std::string path;
  FileKind kind = FileKind::kOther;
  bool force = false;  // Whether the file may replace any file but the daemon's database.
  // Whether only its owner may read the file. WriteWholeFile()'s `write` may still change this.
  bool is_private = false;
};

// Writes `bytes` to `out` and flushes it. An error names `file`.
absl::Status WriteBytes(std::ostream& out, const std::string& bytes, const std::string& file);

// Fails where WriteWholeFile() would now refuse the file, so that long work need not come first.
absl::Status CheckWritable(const OutputFile& file);

// Calls `write` to fill the file. An earlier file stays until the new one is whole, and passes on
// its mode. A failure or a signal leaves nothing behind. A pipe or a device is written in place.
absl::Status WriteWholeFile(const OutputFile& file,
                            const std::function<absl::Status(std::ostream&)>& write);
absl::Status WriteWholeFile(const OutputFile& file, const std::string& bytes);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_WHOLE_FILE_H_
