#ifndef HONE_CLIENT_LAYER_HOOKS_H_
#define HONE_CLIENT_LAYER_HOOKS_H_

#include "client/layer/driver.h"
#include "client/layer/wait_accounting.h"

namespace hone::layer {

// Counts, times, captures and tunes the program's launches. Defined in launch.cc.
void HookLaunches(DriverCalls& hooks);

// Tracks the program's queues. A recording makes each one profile, and hides that from the program.
// These two are defined in queues.cc. DeviceOf() is null if `queue` is not a valid queue.
void HookQueues(DriverCalls& hooks);
cl_device_id DeviceOf(cl_command_queue queue);

// Hooks the calls that move data or wait for the device. Each ends with ProcessFinishedCommands,
// which adds up the times of the commands that have ended, and saves the captures whose copies
// have. These three are defined in waits.cc.
void HookWaits(DriverCalls& hooks);
void ProcessFinishedCommands(MayBlock may_block);
WaitAccounting& TheWaitAccounting();

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_HOOKS_H_
