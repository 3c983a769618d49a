#ifndef HONE_DAEMON_WORKER_SELF_TEST_H_
#define HONE_DAEMON_WORKER_SELF_TEST_H_

#include <string>

#include "daemon/worker/device_context.h"

namespace hone {

// Builds and runs the back end's trivial kernel, and tests the device's clock. Throws if the kernel
// fails.
worker::Diagnoses TryDevice(DeviceContext& context, const std::string& trivial_source);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_SELF_TEST_H_
