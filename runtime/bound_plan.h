#ifndef HONE_RUNTIME_BOUND_PLAN_H_
#define HONE_RUNTIME_BOUND_PLAN_H_

// A plan with its names resolved and its scalars encoded. Needs no driver.

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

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

using BoundArgument = std::variant<BufferArgument, LocalArgument, ScalarArgument>;

struct BoundLaunch {
  std::string kernel;
  std::vector<size_t> global_size;  // In work-items, with one to three extents.
  std::vector<size_t> local_size;   // As many, or none to let the driver choose.
  std::vector<BoundArgument> arguments;
};

struct BoundPlan {
  // The workload's buffers, and from `first_scratch` on the scratch.
  std::vector<v1::Buffer> buffers;
  size_t first_scratch = 0;
  std::vector<BoundLaunch> launches;
};

// Binds the plan's own launches, or those of one of its bands, whose buffers are the slices. An
// error if the plan is malformed, or has something that this version of Hone does not know.
absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan);
absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan, const v1::Band& band);

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_BOUND_PLAN_H_
