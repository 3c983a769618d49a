#ifndef HONE_CORE_WORKLOAD_PLANNING_BAND_SPACE_H_
#define HONE_CORE_WORKLOAD_PLANNING_BAND_SPACE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"
#include "core/workload/planning/banding.h"

namespace hone {

// Builds the space of `strategy` with the band count as its last parameter. A candidate must be
// valid at the size of each of its bands, and at the study's `sizes`, for which `parameters` and
// `fixed` were evaluated.
absl::StatusOr<Space> BuildBandedSpace(const Banding& banding, const Strategy& strategy,
                                       const Sizes& sizes, std::vector<Parameter> parameters,
                                       expr::List fixed);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_BAND_SPACE_H_
