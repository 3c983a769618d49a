// Counts, times, captures and tunes the program's launches.

#ifndef HONE_CLIENT_LAYER_LAUNCH_H_
#define HONE_CLIENT_LAYER_LAUNCH_H_

#include "client/layer/driver.h"

namespace hone::layer {

void HookLaunches(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_LAUNCH_H_
