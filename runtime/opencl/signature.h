#ifndef HONE_RUNTIME_OPENCL_SIGNATURE_H_
#define HONE_RUNTIME_OPENCL_SIGNATURE_H_

// Checks of a launch that need no running. Each throws a LAUNCH_FAILED fault, or a cl::Error.

#include "runtime/opencl/api.h"
#include "runtime/opencl/named_types.h"

namespace hone::runtime::opencl {

// Holds the work-groups' sizes against the device's limits.
void CheckWorkGroupLimits(const Context& context, const BoundPlan& plan);

// Holds the arguments against the kernel's signature, as far as the driver reports it. Gives the
// bytes of local memory that the launch uses, which must be at most `most_local_bytes`.
int64_t CheckArguments(const Context& context, const BoundPlan& plan, const BoundLaunch& launch,
                       const cl::Kernel& kernel, NamedTypes& types, int64_t most_local_bytes);

// Whether each parameter that gets this buffer points to vectors of three of its elements.
bool PointsToThreeLanes(const BoundPlan& plan, const BoundLaunch& launch, const cl::Kernel& kernel,
                        size_t buffer);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_SIGNATURE_H_
