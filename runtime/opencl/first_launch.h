#ifndef HONE_RUNTIME_OPENCL_FIRST_LAUNCH_H_
#define HONE_RUNTIME_OPENCL_FIRST_LAUNCH_H_

#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// Device::CompleteBuild() for PoCL, which does most of a build at the first launch, once for each
// work-group size. This launches a few work-groups of each kernel on blank memory. What the kernels
// do there says nothing about the candidate.
bool CompileByLaunching(const Context& context, Queue& queue, const Module& module,
                        const BoundPlan& plan);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_FIRST_LAUNCH_H_
