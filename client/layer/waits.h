// The calls that move data or wait for the device. After a wait, the layer catches up.

#ifndef HONE_CLIENT_LAYER_WAITS_H_
#define HONE_CLIENT_LAYER_WAITS_H_

#include "client/layer/driver.h"

namespace hone::layer {

void HookWaits(cl_icd_dispatch& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_WAITS_H_
