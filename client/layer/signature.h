#ifndef HONE_CLIENT_LAYER_SIGNATURE_H_
#define HONE_CLIENT_LAYER_SIGNATURE_H_

#include <vector>

#include "client/layer/kernels.h"

namespace hone::layer {

// Thrown for a launch that cannot be captured.
struct CaptureRefusal {
  std::string reason;
};

// A kernel's arguments, with their types. Where the program's build has not kept those, this builds
// the source in `notes`, which no later change to an included file can reach. Throws Refusal.
std::vector<ArgumentRecord> DescribeArguments(cl_kernel kernel, const KernelState& state,
                                              const KernelState::Bindings& bindings,
                                              const KernelNotes& notes, cl_device_id device);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SIGNATURE_H_
