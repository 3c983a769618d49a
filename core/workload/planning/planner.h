// Turns a manifest's expressions into the numbers of a plan.

#ifndef HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_
#define HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_

#include "absl/status/statusor.h"
#include "core/workload/workload.h"
#include "hone/v1/plan.pb.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// Evaluates the buffer's shape and size.
absl::StatusOr<v1::Buffer> PlanBuffer(const BufferSpec& spec, const expr::List& slots);
// Plans a workload's buffer or scalar with all that its checks need. With `is_uploaded`, it has no
// fills.
absl::StatusOr<worker::BufferSetup> PlanSetup(const BufferSpec& spec, const expr::List& slots,
                                              bool is_uploaded);
// Fails unless the file has the buffer's shape.
absl::Status MatchData(const BufferSpec& spec, const DataFile& data, const expr::List& slots);
// Does the same for all of the workload's files. `dataset` may be null.
absl::Status MatchData(const Workload& workload, const Dataset* dataset, const expr::List& slots);

// The size of each of the workload's buffers. Empty if one of them has no valid shape.
std::vector<int64_t> BufferBytes(const Workload& workload, const expr::List& slots);

// Plans `strategy`, leaving out the workload's buffers and any launch that has no work-items.
// `slots` holds FixedValues() and then the parameters' values.
absl::StatusOr<v1::Plan> PlanStrategy(const Strategy& strategy, const expr::List& slots);
// Adds the workload's buffers and scalars to a result of PlanStrategy(), and sets its version.
absl::Status CompletePlan(const Workload& workload, const expr::List& slots, v1::Plan& plan);

// The highest Plan.version that this build makes and runs.
inline constexpr int kPlanVersion = 3;

// The number of the plan's launches, with those that prepare, counting a repeated launch once.
int WrittenLaunchCount(const v1::Plan& plan);

// Returns the number that `count` describes, given the bytes of the element that it names, or
// INT64_MAX if that overflows.
int64_t ValueOf(const v1::StoredCount& count, const Element& element, const std::byte* stored);
// Returns a buffer that has `first_extent` at its real size, or fails if that is negative or too
// large.
absl::StatusOr<v1::Buffer> WithFirstExtent(v1::Buffer buffer, int64_t extent);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_PLANNER_H_
