#ifndef HONE_CORE_WORKLOAD_PLANNING_MINIATURE_H_
#define HONE_CORE_WORKLOAD_PLANNING_MINIATURE_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/planning/resizer.h"
#include "core/workload/study.h"

namespace hone {

// A plan that runs `times` times, once for each band of its size.
struct RepeatedPlan {
  SizedPlan sized;
  int times = 0;
};

// Returns the candidate's run as one plan for each size of band, or as one plan if it has no bands.
absl::StatusOr<std::vector<RepeatedPlan>> InBands(const Study& study, const Candidate& candidate);

bool IsBanded(const std::vector<RepeatedPlan>& parts);

// Returns the undivided run, or the longest band if the run cannot be planned undivided.
absl::StatusOr<SizedPlan> AtStudySizes(const Study& study, const Candidate& candidate);

// A candidate at sizes small enough to interpret, at which it is still valid and has several
// work-groups. Each size keeps its remainder modulo the tiles that it may be cut into, so a
// multiple stays a multiple and a partial tile stays partial. A power of two stays a power of two.
struct Miniatures {
  // This keeps all the patterns of size_patterns.h, so a fault found in it is the kernel's.
  SizedPlan faithful;
  // A smaller version that breaks some patterns. It is present only if `faithful` is too large.
  std::optional<SizedPlan> rough;
};

// A measure of how long a tool takes over the plan, from its elements, work-items and FLOPs.
double WorkOf(const Study& study, const SizedPlan& sized);
// The most work that an interpreter, and a tool on a GPU, get through in about a second.
inline constexpr double kInterpretersWork = 90'000;
inline constexpr double kGpuToolsWork = 1e10;

// Shrinks the candidate's sizes, unless the workload needs data from files. Up to
// `affordable_work`, every pattern of the sizes is kept.
absl::StatusOr<Miniatures> Shrink(const Study& study, const Candidate& candidate,
                                  double affordable_work = kInterpretersWork);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_MINIATURE_H_
