// Writes and reads the framing of the archive file that hone/v1/archive.proto describes.

#ifndef HONE_DAEMON_STORE_ARCHIVE_FILE_H_
#define HONE_DAEMON_STORE_ARCHIVE_FILE_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/base/descriptor.h"
#include "hone/v1/archive.pb.h"

struct XXH3_state_s;

namespace hone {

// Takes the next piece of a file.
using ByteSink = std::function<absl::Status(const std::string&)>;
// Gives the next piece of a file, or false at its end.
using ByteSource = std::function<absl::StatusOr<bool>(std::string&)>;

// The hash that ends an archive, computed piece by piece.
class RunningHash {
 public:
  static constexpr size_t kBytes = 16;

  RunningHash();
  void Add(absl::string_view bytes);
  std::string Finish() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

// Writes an archive to a sink, in pieces. The file is complete only after Finish().
class ArchiveWriter {
 public:
  explicit ArchiveWriter(ByteSink sink);

  // Fails if the record or the whole file would be too large to import.
  absl::Status Write(const v1::ArchiveRecord& record);
  absl::Status Finish();

 private:
  ByteSink sink_;
  std::string unsent_;
  int64_t total_bytes_;
  RunningHash hash_;
};

// A complete archive whose hash has been checked, held in a temporary file that has no name. Not
// thread-safe.
class Archive {
 public:
  static constexpr int64_t kMostBytes = int64_t{8} << 30;

  // Copies an archive from `source` into `folder`. INVALID_ARGUMENT if it is damaged, from a newer
  // Hone, or no archive at all.
  static absl::StatusOr<Archive> Receive(const ByteSource& source,
                                         const std::filesystem::path& folder);

  // Calls `visit` on each record in order. Stops at an unreadable record.
  absl::Status ForEach(const std::function<void(v1::ArchiveRecord&)>& visit) const;

 private:
  explicit Archive(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

// The error for an archive that is refused as damaged.
absl::Status DamagedArchive(const std::string& cause);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_ARCHIVE_FILE_H_
