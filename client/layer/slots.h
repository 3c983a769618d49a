#ifndef HONE_CLIENT_LAYER_SLOTS_H_
#define HONE_CLIENT_LAYER_SLOTS_H_

#include "client/layer/kernels.h"

namespace hone::layer {

// The board's site for a launch, or null if the board is full. A site's first launch waits until
// `hone` has said what to do with it; once that has taken too long, none waits again.
LaunchSlot* FindSlot(cl_kernel kernel, KernelState& state, cl_device_id device, const Shape& shape);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SLOTS_H_
