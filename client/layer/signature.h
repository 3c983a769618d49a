#ifndef HONE_CLIENT_LAYER_SIGNATURE_H_
#define HONE_CLIENT_LAYER_SIGNATURE_H_

#include <vector>

#include "client/layer/kernels.h"

namespace hone::layer {

// Thrown for a launch that cannot be captured.
struct Refusal {
  std::string reason;
};

// A kernel's arguments, with their types. Where the program's build has not kept those, this builds
// a copy of its source that does. Throws Refusal.
std::vector<ArgumentRecord> DescribeArguments(cl_kernel kernel, const KernelState& state,
                                              const KernelState::Setting& setting,
                                              cl_device_id device);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SIGNATURE_H_
