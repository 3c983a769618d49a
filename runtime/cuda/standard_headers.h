#ifndef HONE_RUNTIME_CUDA_STANDARD_HEADERS_H_
#define HONE_RUNTIME_CUDA_STANDARD_HEADERS_H_

#include <span>

#include "runtime/cuda/nvrtc.h"

namespace hone::runtime::cuda {

// Stand-ins for the headers that nvcc takes from the host, and that NVRTC lacks or cannot read.
std::span<const HeaderText> StandardHeaders();

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_STANDARD_HEADERS_H_
