#ifndef HONE_RUNTIME_OPENCL_CALIBRATION_H_
#define HONE_RUNTIME_OPENCL_CALIBRATION_H_

#include "runtime/opencl/api.h"
#include "runtime/opencl/queue.h"

namespace hone::runtime::opencl {

// Each peak is the best of several kernels and launch shapes. A precision whose kernel does not
// build is left out. Throws cl::Error too.
v1::DevicePeaks MeasurePeaks(const Context& untimed, Device& device, OpenClQueue& queue);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_CALIBRATION_H_
