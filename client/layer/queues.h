// Tracks the program's queues. A recording makes each one profile, and hides that from the program.

#ifndef HONE_CLIENT_LAYER_QUEUES_H_
#define HONE_CLIENT_LAYER_QUEUES_H_

#include "client/layer/driver.h"

namespace hone::layer {

// Null if `queue` is not a valid queue.
cl_device_id DeviceOf(cl_command_queue queue);

void HookQueues(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_QUEUES_H_
