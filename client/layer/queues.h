// Follows the program's queues. While recording it has them all profile, and hides that.

#ifndef HONE_CLIENT_LAYER_QUEUES_H_
#define HONE_CLIENT_LAYER_QUEUES_H_

#include "client/layer/driver.h"

namespace hone::layer {

// Null for what is no queue.
cl_device_id DeviceOf(cl_command_queue queue);

void HookQueues(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_QUEUES_H_
