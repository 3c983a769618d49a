#ifndef HONE_CLIENT_CAPTURE_WORKLOAD_H_
#define HONE_CLIENT_CAPTURE_WORKLOAD_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "client/capture/kernel.h"

namespace hone::capture {

// The bytes of the buffer that is the argument at this position.
using ReadBuffer = std::function<absl::StatusOr<std::string>(size_t argument)>;

// A captured launch as a workload. The launch itself is its reference and its default candidate,
// and where it left the work-group size to the driver, each valid size is a candidate too.
//
// From a recording it is for a person to edit: the -D options are parameters, and the tolerances
// are the usual ones. For `hone run` the options stay as they are, and outputs must match exactly.
absl::StatusOr<Bundle> MakeWorkload(const Kernel& kernel, const layer::Shape& shape,
                                    const layer::LaunchRecord& launch, const ReadBuffer& read,
                                    layer::Mode mode);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_WORKLOAD_H_
