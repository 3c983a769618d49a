#ifndef HONE_CORE_WORKLOAD_MINIATURE_H_
#define HONE_CORE_WORKLOAD_MINIATURE_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/resizer.h"
#include "core/workload/study.h"

namespace hone {

struct RepeatedPlan {
  SizedPlan sized;
  int times = 0;
};

// The candidate's run as plans without bands: one for each size of band that it has, or all of it.
absl::StatusOr<std::vector<RepeatedPlan>> InBands(const Study& study, const Candidate& candidate);

bool IsBanded(const std::vector<RepeatedPlan>& parts);

// Whether an input comes from a file.
bool HasFiles(const Study& study);

// The undivided run, or the longest band where there is none.
absl::StatusOr<SizedPlan> AtStudySizes(const Study& study, const Candidate& candidate);

// A candidate at smaller sizes, as far as it stays valid and keeps several work-groups. A size
// keeps its remainder by the tiles that it may be cut into, so that an even fit stays even and a
// ragged one ragged, and a power of two stays one.
struct Miniatures {
  // Keeps all the patterns of size_patterns.h, so a fault here is the kernel's.
  SizedPlan faithful;
  // Only where that is still too large to interpret. It has given up some patterns.
  std::optional<SizedPlan> rough;
};

// A workload with data from files keeps its sizes.
absl::StatusOr<Miniatures> Shrink(const Study& study, const Candidate& candidate);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MINIATURE_H_
