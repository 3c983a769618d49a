#ifndef HONE_CLIENT_CAPTURE_WORKLOAD_H_
#define HONE_CLIENT_CAPTURE_WORKLOAD_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/capture/kernel.h"
#include "client/capture/launch.h"

namespace hone::capture {

// Turns a captured launch into a workload. The launch itself is the reference and the default
// candidate. If it left the work-group size to the driver, each valid size is a candidate too.
// Several launches, which must have one layout, become datasets. Each has its own values of the
// scalars that differ, since those may be sizes or offsets that suit only its data.
//
// For `hone record` the workload is meant to be edited: the reference has its own copy of the
// sources, the -D options become parameters, and the tolerances are the defaults. For `hone run`
// the options are fixed, and outputs must match exactly. A comment names the `frozen` scalars.
absl::StatusOr<Bundle> MakeWorkload(const Kernel& kernel, const layer::Shape& shape,
                                    const std::vector<CapturedLaunch>& launches,
                                    layer::SessionMode mode,
                                    const std::vector<std::string>& frozen = {});

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_WORKLOAD_H_
