#ifndef HONE_CORE_WORKLOAD_BAND_SPACE_H_
#define HONE_CORE_WORKLOAD_BAND_SPACE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"
#include "core/workload/banding.h"

namespace hone {

// The space of `strategy` with the band count as a last parameter. A candidate is in it if it is
// valid at the study's sizes, which `parameters` and `fixed` are for, and at each of its bands'.
absl::StatusOr<Space> BuildBandedSpace(const Banding& banding, const Strategy& strategy,
                                       const Sizes& sizes, std::vector<Parameter> parameters,
                                       expr::List fixed);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_BAND_SPACE_H_
