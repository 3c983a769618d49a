#ifndef HONE_RUNTIME_CUDA_INSPECTOR_H_
#define HONE_RUNTIME_CUDA_INSPECTOR_H_

#include <memory>

#include "runtime/cuda/queue.h"

namespace hone::runtime::cuda {

// The references must outlive the result.
std::unique_ptr<Inspector> MakeInspector(SharedContext context, const Compiler& compiler,
                                         CudaQueue& queue);

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_INSPECTOR_H_
