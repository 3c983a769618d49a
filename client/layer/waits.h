// Hooks the calls that move data or wait for the device. Each ends with ProcessFinishedCommands.

#ifndef HONE_CLIENT_LAYER_WAITS_H_
#define HONE_CLIENT_LAYER_WAITS_H_

#include "client/layer/driver.h"
#include "client/layer/wait_accounting.h"

namespace hone::layer {

WaitAccounting& TheWaitAccounting();

// Adds up the times of the commands that have ended, and saves the captures whose copies have.
void ProcessFinishedCommands(MayBlock may_block);

void HookWaits(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_WAITS_H_
