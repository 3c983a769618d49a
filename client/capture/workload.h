#ifndef HONE_CLIENT_CAPTURE_WORKLOAD_H_
#define HONE_CLIENT_CAPTURE_WORKLOAD_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "client/capture/kernel.h"

namespace hone::capture {

// Returns the contents of the buffer that is the launch's argument at this position.
using ReadBuffer = std::function<absl::StatusOr<std::string>(size_t argument)>;

// Turns a captured launch into a workload. The launch itself is the reference and the default
// candidate. If it left the work-group size to the driver, each valid size is a candidate too.
//
// For `hone record` the workload is meant to be edited: the -D options become parameters, and the
// tolerances are the defaults. For `hone run` the options are fixed, and outputs must match
// exactly.
absl::StatusOr<Bundle> MakeWorkload(const Kernel& kernel, const layer::Shape& shape,
                                    const layer::LaunchRecord& launch, const ReadBuffer& read,
                                    layer::SessionMode mode);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_WORKLOAD_H_
