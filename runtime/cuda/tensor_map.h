#ifndef HONE_RUNTIME_CUDA_TENSOR_MAP_H_
#define HONE_RUNTIME_CUDA_TENSOR_MAP_H_

#include "runtime/bound_plan.h"
#include "runtime/cuda/driver.h"

namespace hone::runtime::cuda {

// Throws a LAUNCH_FAILED fault that names the rule which the map breaks. The driver would not.
void CheckTensorMap(const v1::Device& device, const TensorMapArgument& map,
                    const v1::Buffer& buffer);

// For a map that has passed that check. Elements outside the shape are read as zeros.
void EncodeTensorMap(const TensorMapArgument& map, Address start, EncodedTensorMap& encoded);

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_TENSOR_MAP_H_
