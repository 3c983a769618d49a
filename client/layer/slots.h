#ifndef HONE_CLIENT_LAYER_SLOTS_H_
#define HONE_CLIENT_LAYER_SLOTS_H_

#include "client/layer/kernels.h"

namespace hone::layer {

// Finds or adds the slot for a launch. Null if the table is full. A new slot's first launch waits
// for the supervisor's decision, but after one such wait has timed out, none waits again.
LaunchSlot* FindSlot(cl_kernel kernel, KernelState& state, cl_device_id device, const Shape& shape);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SLOTS_H_
