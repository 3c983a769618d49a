#ifndef HONE_RUNTIME_CUDA_CALIBRATION_H_
#define HONE_RUNTIME_CUDA_CALIBRATION_H_

#include "runtime/cuda/context.h"

namespace hone::runtime::cuda {

// `context` is that of `device`.
v1::DevicePeaks MeasurePeaks(const SharedContext& context, Device& device);

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_CALIBRATION_H_
