// Turns a manifest's expressions into the numbers of a plan.

#ifndef HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_
#define HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_

#include "absl/status/statusor.h"
#include "core/workload/workload.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// Evaluates the buffer's shape and size. Fails if they do not match its data files.
absl::StatusOr<v1::Buffer> PlanBuffer(const BufferSpec& spec, const expr::List& slots);

// The size of each of the workload's buffers. Empty if one of them has no valid shape.
std::vector<int64_t> BufferBytes(const Workload& workload, const expr::List& slots);

// Plans `strategy`, leaving out the workload's buffers and any launch that has no work-items.
// `slots` holds FixedValues() and then the parameters' values.
absl::StatusOr<v1::Plan> PlanStrategy(const Strategy& strategy, const expr::List& slots);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_
