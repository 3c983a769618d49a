#ifndef HONE_CORE_WORKLOAD_PLANNING_EVEN_FIT_H_
#define HONE_CORE_WORKLOAD_PLANNING_EVEN_FIT_H_

#include <string>
#include <vector>

#include "core/workload/planning/miniature.h"

namespace hone {

// A candidate's plan at sizes that are multiples of its tiles.
struct EvenFit {
  SizedPlan sized;
  std::string constraint;  // A constraint that requires such sizes, such as "n % 64 == 0".
};

// Returns up to two variants of `ragged`. The first rounds up the sizes that the launches cut into
// tiles, and the second rounds up the other large sizes too. Returns none if every size is a
// multiple already, or cannot change.
std::vector<EvenFit> EvenFits(const Study& study, const Candidate& candidate,
                              const SizedPlan& ragged);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_EVEN_FIT_H_
