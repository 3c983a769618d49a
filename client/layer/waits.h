// The calls that move data or wait for the device. After each, the layer catches up.

#ifndef HONE_CLIENT_LAYER_WAITS_H_
#define HONE_CLIENT_LAYER_WAITS_H_

#include "client/layer/wait_accounting.h"
#include "client/layer/driver.h"

namespace hone::layer {

WaitAccounting& TheWaitAccounting();

// Counts the commands that have ended, and writes out the captures whose copies have.
void ProcessFinishedCommands(MayBlock may_block);

void HookWaits(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_WAITS_H_
