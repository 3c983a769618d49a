// The records that the layer and the supervisor exchange as files. Both come from one build and the
// files end with the session, so the format may change freely. The exception is KernelRecord, in
// which the sources of binaries are kept for later sessions.

#ifndef HONE_CLIENT_LAYER_RECORDS_H_
#define HONE_CLIENT_LAYER_RECORDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/layer/file_io.h"
#include "client/layer/shared_state.h"
#include "client/layer/sources.h"

namespace hone::layer {

struct KernelRecord {
  std::string name;
  std::vector<GatheredFile> sources;  // As they were at build time. Empty for a binary.
  std::string options;
  std::string device;
  std::string driver_version;
  uint64_t most_work_items = 0;  // The limit for one work-group of this kernel.
  Extents most_extents{};
  Extents required_local{};  // From reqd_work_group_size; otherwise 0.
};

// The supervisor's reply to a KernelRecord.
struct KernelNotes {
  std::string source;    // The kernel's source with its includes inlined.
  std::string options;   // The build options for `source`.
  std::string assigned;  // The names that the kernel only assigns to, each between spaces.
};

// What a program has passed to clSetKernelArg.
struct ArgumentValue {
  enum class Kind : uint8_t { kUnset, kValue, kSvm };

  bool operator==(const ArgumentValue&) const = default;

  // What was passed by value.
  std::string Bytes() const {
    if (size_bytes > sizeof bits) return wide;
    return {reinterpret_cast<const char*>(&bits), size_bytes};
  }

  Kind kind = Kind::kUnset;
  size_t size_bytes = 0;
  uint64_t bits = 0;  // A value of up to 8 bytes, which may be a cl_mem.
  std::string wide;   // A larger one.
};

// What makes a buffer an image.
struct ImageRecord {
  Extents extents{};  // The width first. All are 0 for a plain buffer.
  // In a manifest's words, each ended by a zero byte.
  std::array<char, 12> channels{};
  std::array<char, 12> element{};
  bool is_normalized = false;
  bool is_on_buffer = false;

  bool is_image() const { return extents[0] != 0; }
};

struct ArgumentRecord {
  enum class Kind : uint8_t { kScalar, kLocal, kBuffer, kNull, kSampler, kRepeat };
  Kind kind = Kind::kScalar;
  std::string name;
  std::string type;   // As the driver spells it, such as "float4*". Empty if repeats differ in it.
  std::string value;  // A scalar's bytes, or a sampler's words as a manifest has them.
  uint64_t size_bytes = 0;
  bool read_only = false;    // Known from its declaration or its buffer's flags.
  bool overwritten = false;  // Never read, going by its buffer's flags or the kernel's source.
  bool is_constant = false;  // Whether it points to the constant address space.
  // Whether it is one of several buffers that overlap in part, of which some are written.
  bool overlaps = false;
  // For kRepeat, the earlier argument that has the same memory. If it overlaps, the first of those.
  uint64_t first_position = 0;
  uint64_t start_bytes = 0;  // If it overlaps, where it starts within the memory of them all.
  ImageRecord image;
};

struct LaunchRecord {
  std::string refusal;  // Why the launch could not be captured. If set, ignore the other fields.
  Extents offset{};
  std::vector<ArgumentRecord> arguments;
  uint64_t contents_hash = 0;  // Of the scalars, and of what the kernel may read from its buffers.
};

// Whether two launches at one shape differ in nothing but their scalars and their buffers' data.
bool HaveSameLayout(const LaunchRecord& a, const LaunchRecord& b);

// `Record` is KernelRecord, KernelNotes or LaunchRecord.
template <typename Record>
std::string Encode(Record record);
// False unless the bytes are exactly one whole record.
template <typename Record>
bool Decode(const std::string& bytes, Record& record);

template <typename Record>
std::optional<Record> ReadRecord(const std::string& path) {
  Record record;
  if (!Decode(ReadWholeFile(path, UINT64_MAX).value_or(""), record)) return std::nullopt;
  return record;
}

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_RECORDS_H_
