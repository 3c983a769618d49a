// Generates what a study's buffers and scalars hold. The worker and the race checker share it.

#ifndef HONE_CORE_WORKLOAD_DATA_CONTENTS_H_
#define HONE_CORE_WORKLOAD_DATA_CONTENTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/workload/data/fill.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// Generates one input's initial contents, or the garbage that a partial output starts with.
class Generator {
 public:
  // Gives nothing for a buffer that is uploaded, or has no initial contents.
  static absl::StatusOr<std::optional<Generator>> Create(const worker::BufferSetup& setup,
                                                         const Sizes& sizes,
                                                         const v1::Device& device, uint64_t seed);

  // Fills `out` with the buffer's bytes from `offset_bytes` on. Both cover whole elements.
  absl::Status Write(int64_t offset_bytes, absl::Span<std::byte> out, int threads) const;
  // See hone::AsUniform().
  std::optional<UniformFill> AsUniform() const;

 private:
  absl::Status WriteRecords(int64_t first, absl::Span<std::byte> out, int threads) const;

  v1::Buffer layout_;
  std::vector<Fill> fills_;  // One, or one for each field of a struct. None for garbage.
  uint64_t seed_ = 0;
};

// Draws the values of a study's scalars, end to end. As the seed's lowest byte counts up from 1, a
// scalar that has only a few values takes them in turn, and one with `stated_fills` takes those in
// some draws. So six draws cover such values, and all their pairs if there are two of each.
absl::StatusOr<std::vector<std::byte>> DrawScalars(const worker::Allocate& study,
                                                   const v1::Device& device, uint64_t seed);

// Chooses the element at which a check's data starts in a buffer that takes an offset. For a
// `round` of 0 it is odd, and less than a guard zone.
int64_t DrawOffset(const v1::Buffer& buffer, uint64_t seed, int round);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_CONTENTS_H_
