#include "daemon/store/archive_file.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"

namespace hone {
namespace {

namespace io = google::protobuf::io;

constexpr absl::string_view kFormatName = "hone archive ";
constexpr absl::string_view kFirstLine = "hone archive 2\n";
constexpr absl::string_view kOlderFirstLine = "hone archive 1\n";
constexpr size_t kSendBytes = 1 << 20;
constexpr uint32_t kMostRecordBytes = 16 << 20;

absl::Status CheckFirstLine(absl::string_view start) {
  if (start == kFirstLine || start == kOlderFirstLine) return absl::OkStatus();
  if (!absl::StartsWith(start, kFormatName)) {
    return Invalid("this is not a file that `hone export` wrote; nothing was imported");
  }
  if (start.size() < kFirstLine.size()) return DamagedArchive("it is cut short");
  if (start.back() == '\r')
    return DamagedArchive("its line ends were converted, as if it were text");
  return Invalid("this archive is from a newer Hone; nothing was imported");
}

absl::Status CannotHold(const std::filesystem::path& folder, int error) {
  return absl::ResourceExhaustedError(absl::StrCat("cannot hold the archive in ", folder.string(),
                                                   ": ", std::generic_category().message(error)));
}

// Follows the records' lengths as a file arrives, to refuse a huge record before it fills the disk.
class RecordSizeCheck {
 public:
  absl::Status Add(absl::string_view bytes) {
    while (!bytes.empty()) {
      const size_t skipped = std::min<uint64_t>(to_skip_, bytes.size());
      to_skip_ -= skipped;
      bytes.remove_prefix(skipped);
      if (bytes.empty()) break;
      length_ |= uint64_t{bytes[0] & 0x7Fu} << shift_;
      shift_ += 7;
      const bool continues = (bytes[0] & 0x80) != 0;
      bytes.remove_prefix(1);
      if (length_ > kMostRecordBytes || shift_ > 35) {
        return DamagedArchive("a record is larger than the limit of 16 MiB");
      }
      if (continues) continue;
      if (length_ == 0) return DamagedArchive("a record is empty");
      to_skip_ = std::exchange(length_, 0);
      shift_ = 0;
    }
    return absl::OkStatus();
  }

 private:
  uint64_t to_skip_ = kFirstLine.size();
  uint64_t length_ = 0;  // The next record's length, as far as its varint has been read.
  int shift_ = 0;
};

}  // namespace

absl::Status DamagedArchive(const std::string& cause) {
  return Invalid("the archive is damaged (", cause, "); nothing was imported");
}

RunningHash::RunningHash() : state_(XXH3_createState(), XXH3_freeState) {
  XXH3_128bits_reset(state_.get());
}

void RunningHash::Add(absl::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

std::string RunningHash::Finish() const {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(state_.get()));
  return {reinterpret_cast<const char*>(hash.digest), kBytes};
}

ArchiveWriter::ArchiveWriter(ByteSink sink)
    : sink_(std::move(sink)),
      unsent_(kFirstLine),
      total_bytes_(kFirstLine.size() + RunningHash::kBytes) {}

absl::Status ArchiveWriter::Write(const v1::ArchiveRecord& record) {
  constexpr size_t kFramingBytes = 5;  // The most that a record's length takes.
  const size_t size_bytes = record.ByteSizeLong() + kFramingBytes;
  if (size_bytes > kMostRecordBytes) {
    return absl::ResourceExhaustedError(
        "a trial or a workload is past an archive's limit of 16 MiB for one record; `hone backup` "
        "has none");
  }
  total_bytes_ += static_cast<int64_t>(size_bytes);
  if (total_bytes_ > Archive::kMostBytes) {
    return absl::ResourceExhaustedError(
        "an archive may be up to 8 GiB; export it by workload, or use `hone backup`");
  }
  {
    io::StringOutputStream stream(&unsent_);
    io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);  // So that equal results give equal files.
    coded.WriteVarint64(record.ByteSizeLong());
    record.SerializeWithCachedSizes(&coded);
  }
  if (unsent_.size() < kSendBytes) return absl::OkStatus();
  hash_.Add(unsent_);
  return sink_(std::exchange(unsent_, {}));
}

absl::Status ArchiveWriter::Finish() {
  hash_.Add(unsent_);
  return sink_(unsent_ + hash_.Finish());
}

absl::StatusOr<Archive> Archive::Receive(const ByteSource& source,
                                         const std::filesystem::path& folder) {
  std::string name = folder / "import-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file.valid()) return CannotHold(folder, errno);
  unlink(name.c_str());

  io::FileOutputStream stream(file.get());
  RunningHash hash;
  RecordSizeCheck size_check;
  std::string start;
  std::string held;  // The last bytes so far, which may be the hash.
  int64_t total_bytes = 0;
  while (true) {
    std::string piece;
    HONE_ASSIGN_OR_RETURN(const bool more, source(piece));
    start += piece.substr(0, kFirstLine.size() - start.size());
    if (!more || start.size() == kFirstLine.size()) HONE_RETURN_IF_ERROR(CheckFirstLine(start));
    if (!more) break;
    total_bytes += std::ssize(piece);
    if (total_bytes > kMostBytes) {
      return absl::ResourceExhaustedError("an archive may be up to 8 GiB; export it by workload");
    }
    held += piece;
    const size_t count = held.size() - std::min(held.size(), RunningHash::kBytes);
    HONE_RETURN_IF_ERROR(size_check.Add(absl::string_view(held).substr(0, count)));
    hash.Add(absl::string_view(held).substr(0, count));
    io::CodedOutputStream(&stream).WriteRaw(held.data(), static_cast<int>(count));
    if (!stream.Flush()) return CannotHold(folder, stream.GetErrno());
    held.erase(0, count);
  }
  if (held != hash.Finish()) return DamagedArchive("it is cut short or altered");
  return Archive(std::move(file));
}

absl::Status Archive::ForEach(const std::function<void(v1::ArchiveRecord&)>& visit) const {
  lseek(file_.get(), kFirstLine.size(), SEEK_SET);
  io::FileInputStream stream(file_.get());
  while (true) {
    io::CodedInputStream coded(&stream);
    coded.SetTotalBytesLimit(kMostRecordBytes);
    v1::ArchiveRecord record;
    bool at_end = false;
    if (!google::protobuf::util::ParseDelimitedFromCodedStream(&record, &coded, &at_end)) {
      return at_end && stream.GetErrno() == 0 ? absl::OkStatus()
                                              : DamagedArchive("a record is unreadable");
    }
    visit(record);
  }
}

}  // namespace hone
