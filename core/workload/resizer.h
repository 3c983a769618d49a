#ifndef HONE_CORE_WORKLOAD_RESIZER_H_
#define HONE_CORE_WORKLOAD_RESIZER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/size_patterns.h"
#include "core/workload/study.h"

namespace hone {

// A candidate's plan at some sizes, with what it takes to fill the buffers.
struct SizedPlan {
  Sizes sizes;
  v1::Device device;  // As the manifest's expressions saw it.
  std::vector<worker::BufferSetup> buffers;
  v1::Plan plan;
};

// Plans one candidate at other sizes than its study's, without building the spaces there.
class Resizer {
 public:
  // The study must outlive it. `plan` is the candidate's at any sizes.
  Resizer(const Study& study, const Candidate& candidate, const v1::Plan& plan);

  const Tiles& tiles() const { return tiles_; }
  // Whether the candidate is in its strategy's space there.
  bool IsValidAt(const Sizes& sizes, const v1::Device& device) const;
  // Whether it is valid or not.
  absl::StatusOr<SizedPlan> PlanAt(const Sizes& sizes, const v1::Device& device) const;
  // Over all launches; 0 if there is no plan.
  double WorkItemsAt(const Sizes& sizes, const v1::Device& device) const;

 private:
  expr::List SlotsAt(const Sizes& sizes, const v1::Device& device) const;

  const Study& study_;
  const Strategy& strategy_;
  expr::List values_;
  Tiles tiles_;
};

// Over all its launches.
double WorkItems(const v1::Plan& plan);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_RESIZER_H_
