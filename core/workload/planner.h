// Turns a manifest's expressions into the numbers of a plan.

#ifndef HONE_CORE_WORKLOAD_PLANNER_H_
#define HONE_CORE_WORKLOAD_PLANNER_H_

#include "absl/status/statusor.h"
#include "core/workload/workload.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The buffer's shape and size, which must match any data that it has.
absl::StatusOr<v1::Buffer> PlanBuffer(const BufferSpec& spec, const expr::List& slots);

// The plan of `strategy`, without the workload's buffers. `slots` ends with the parameters' values.
// A launch of no work-items is left out.
absl::StatusOr<v1::Plan> PlanStrategy(const Strategy& strategy, const expr::List& slots);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNER_H_
