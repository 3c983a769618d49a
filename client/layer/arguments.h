#ifndef HONE_CLIENT_LAYER_ARGUMENTS_H_
#define HONE_CLIENT_LAYER_ARGUMENTS_H_

#include <vector>

#include "client/layer/kernels.h"

namespace hone::layer {

// Thrown for a launch that cannot be captured. The reason is shown to the user.
struct CaptureRefusal {
  std::string reason;
};

// Describes a kernel's arguments. If the program was built without argument information, this
// builds the source in `notes` to learn their types. Throws CaptureRefusal.
std::vector<ArgumentRecord> DescribeArguments(cl_kernel kernel, const KernelState& state,
                                              const KernelState::Bindings& bindings,
                                              const KernelNotes& notes, cl_device_id device);

// Adds the buffers' sizes and flags to those records, marks those that repeat or overlap another,
// and returns the total size. Throws CaptureRefusal if an image shares memory that is written, or
// if the total exceeds `limit_bytes`.
uint64_t DescribeBuffers(const std::vector<ArgumentValue>& arguments, uint64_t limit_bytes,
                         std::vector<ArgumentRecord>& records);

// Whether the buffer, or its parent, was created with CL_MEM_USE_HOST_PTR.
bool UsesHostMemory(cl_mem buffer);

inline cl_mem BufferOf(const ArgumentValue& value) { return reinterpret_cast<cl_mem>(value.bits); }

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_ARGUMENTS_H_
