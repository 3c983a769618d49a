#ifndef HONE_CORE_WORKLOAD_PLANNING_RESIZER_H_
#define HONE_CORE_WORKLOAD_PLANNING_RESIZER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/planning/size_patterns.h"
#include "core/workload/study.h"

namespace hone {

// A candidate's plan at some sizes, with the setups that fill its buffers.
struct SizedPlan {
  Sizes sizes;
  v1::Device device;  // The device as the manifest's expressions saw it.
  std::vector<worker::BufferSetup> buffers;
  v1::Plan plan;
  bool uses_files = true;  // Whether the study's files fit these sizes. If not, all is generated.
};

// Plans one candidate at sizes other than its study's, without the cost of building spaces there.
class Resizer {
 public:
  // `study` must outlive this object. `plan` is the candidate's plan at any sizes.
  Resizer(const Study& study, const Candidate& candidate, const v1::Plan& plan);

  const Tiles& tiles() const { return tiles_; }
  // Whether the candidate satisfies its value lists and constraints at these sizes.
  bool IsValidAt(const Sizes& sizes, const v1::Device& device) const;
  // Plans the candidate without checking IsValidAt().
  absl::StatusOr<SizedPlan> PlanAt(const Sizes& sizes, const v1::Device& device) const;
  // Returns WorkItems() of the plan at these sizes, or 0 if planning fails.
  double WorkItemsAt(const Sizes& sizes, const v1::Device& device) const;

 private:
  expr::List SlotsAt(const Sizes& sizes, const v1::Device& device) const;

  const Study& study_;
  const Strategy& strategy_;
  expr::List values_;
  Tiles tiles_;
};

// Returns the total number of work-items in the plan's launches.
double WorkItems(const v1::Plan& plan);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_RESIZER_H_
