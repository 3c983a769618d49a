#ifndef HONE_RUNTIME_OPENCL_DESCRIPTION_H_
#define HONE_RUNTIME_OPENCL_DESCRIPTION_H_

#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// All but the index and the energy counter. Throws cl::Error.
v1::Device Describe(const cl::Device& device);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_DESCRIPTION_H_
