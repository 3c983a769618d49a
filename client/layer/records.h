// What the layer and `hone` tell each other in files. Both come from one build, so the format is
// private.

#ifndef HONE_CLIENT_LAYER_RECORDS_H_
#define HONE_CLIENT_LAYER_RECORDS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/layer/shared_state.h"
#include "client/layer/sources.h"

namespace hone::layer {

struct KernelRecord {
  std::string name;
  std::vector<SourceFile> sources;  // As they were when it was built. Empty without a source.
  std::string options;
  std::string device;
  std::string driver_version;
  uint64_t most_work_items = 0;  // In one of this kernel's work-groups.
  Extents most_extents{};
  Extents required_local{};  // By an attribute; else 0.
};

// What `hone` has made of a KernelRecord.
struct KernelNotes {
  std::string source;    // With its includes inlined.
  std::string options;   // For that source.
  std::string assigned;  // The arguments that the kernel only assigns to, each between spaces.
};

struct ArgumentRecord {
  enum class Kind : uint8_t { kScalar, kLocal, kBuffer };
  Kind kind = Kind::kScalar;
  std::string name;
  std::string type;   // As the driver spells it, such as "float4*".
  std::string value;  // A scalar's bytes.
  uint64_t size_bytes = 0;
  bool read_only = false;    // By its declaration or its buffer's flags.
  bool overwritten = false;  // Never read, by its buffer's flags or the kernel's source.
};

struct LaunchRecord {
  std::string refusal;  // Why it could not be captured. If so, the rest means nothing.
  Extents offset{};
  std::vector<ArgumentRecord> arguments;
};

std::string Encode(KernelRecord record);
std::string Encode(KernelNotes notes);
std::string Encode(LaunchRecord record);
// False if the bytes are not a whole record.
bool Decode(const std::string& bytes, KernelRecord& record);
bool Decode(const std::string& bytes, KernelNotes& notes);
bool Decode(const std::string& bytes, LaunchRecord& record);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_RECORDS_H_
