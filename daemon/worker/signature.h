// Checks of a launch that need no running. Each throws a LAUNCH_FAILED Fault.

#ifndef HONE_DAEMON_WORKER_SIGNATURE_H_
#define HONE_DAEMON_WORKER_SIGNATURE_H_

#include "daemon/worker/named_types.h"
#include "daemon/worker/opencl.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The work-group's size, and the scratch buffers', against the device's limits.
void CheckDeviceLimits(const Context& context, const v1::Plan& plan);

// The arguments against the kernel's signature, as far as the driver reports it, and the local
// memory that the kernel takes against the device's.
void CheckArguments(const Context& context, const v1::Plan& plan, const v1::Launch& launch,
                    const cl::Kernel& kernel, NamedTypes& types);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_SIGNATURE_H_
