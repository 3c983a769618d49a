#ifndef HONE_DAEMON_WORKER_CALIBRATION_H_
#define HONE_DAEMON_WORKER_CALIBRATION_H_

#include "daemon/worker/opencl.h"
#include "hone/v1/explanation.pb.h"

namespace hone {

// Measures the device's ceilings, in a few seconds: each is the best of several kernels and launch
// shapes. A precision whose kernel does not build is left out.
v1::DevicePeaks Calibrate(const Context& context);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_CALIBRATION_H_
