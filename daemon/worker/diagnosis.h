#ifndef HONE_DAEMON_WORKER_DIAGNOSIS_H_
#define HONE_DAEMON_WORKER_DIAGNOSIS_H_

#include "daemon/worker/opencl.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// Whether each registered driver loads, and whether the GPUs' device files can be opened.
worker::Reply DiagnoseDrivers();

// Builds and runs a tiny kernel. Throws a Fault or a cl::Error if that goes wrong.
worker::Reply TryDevice(const Context& context);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DIAGNOSIS_H_
