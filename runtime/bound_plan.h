#ifndef HONE_RUNTIME_BOUND_PLAN_H_
#define HONE_RUNTIME_BOUND_PLAN_H_

// A plan with its names resolved and its scalars encoded. Needs no driver.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "hone/v1/plan.pb.h"

namespace hone::runtime {

struct BufferArgument {
  size_t position;  // In BoundPlan::buffers.
};

struct LocalArgument {
  int64_t size_bytes;
};

struct ScalarArgument {
  v1::Scalar value;
  std::vector<std::byte> bytes;  // As the kernel gets it.
};

// A scalar, vector or struct that the caller gives.
struct CallersArgument {
  size_t position;      // In BoundPlan::scalars.
  size_t offset_bytes;  // In CallValues::scalars.
  size_t size_bytes;
};

struct OffsetArgument {
  size_t position;  // Of the buffer.
  v1::Offset value;
};

struct NullArgument {};
struct SymbolArgument {
  size_t position;  // Of the buffer.
  std::string name;
  size_t size_bytes;  // The buffer's.
};
struct TensorMapArgument {
  size_t position;  // Of the buffer.
  v1::ElementType type;
  v1::TensorMap value;  // It has a shape.
};

using BoundArgument =
    std::variant<BufferArgument, LocalArgument, ScalarArgument, CallersArgument, OffsetArgument,
                 NullArgument, v1::Packed, v1::Sampler, SymbolArgument, TensorMapArgument>;

// What a caller gives at each call, besides memory.
struct CallValues {
  absl::InlinedVector<std::byte, 64> scalars;  // The plan's scalars, end to end.
  // The element at which the data starts in each of the workload's buffers. Empty if all are 0.
  absl::InlinedVector<int64_t, 8> offsets;
};

// Returns the bytes of an argument that is passed by value, and none for any other. They may lie in
// `room`. Requires that CheckOffsets() has passed.
std::span<const std::byte> BytesOf(const BoundArgument& argument, const CallValues& values,
                                   std::array<std::byte, sizeof(int64_t)>& room);

struct BoundLaunch {
  std::string kernel;
  std::vector<size_t> global_size;  // In work-items, with one to three extents.
  std::vector<size_t> local_size;   // As many, or none to let the driver choose.
  std::vector<BoundArgument> arguments;
  std::vector<size_t> cluster_size;  // In work-groups, with as many extents or none.

  bool Takes(size_t buffer) const;
};

struct BoundPlan {
  // The workload's buffers, then the scratch, and then the prepared buffers.
  std::vector<v1::Buffer> buffers;
  size_t first_scratch = 0;
  size_t first_prepared = 0;
  std::vector<v1::Buffer> scalars;
  std::vector<BoundLaunch> prepare;
  std::vector<BoundLaunch> launches;

  // `name` must be one of the buffers'.
  size_t PositionOf(const std::string& name) const;
};

// Fails if an offset makes an argument overflow its type.
absl::Status CheckOffsets(const BoundPlan& plan, const CallValues& values);
// Halves the offsets until they pass that check, or are all 0.
void FitOffsets(const BoundPlan& plan, CallValues& values);

// Binds the plan's own launches, or those of one of its bands, whose buffers are the slices. An
// error if the plan is malformed, or has something that this version of Hone does not know.
absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan);
absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan, const v1::Band& band);

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_BOUND_PLAN_H_
