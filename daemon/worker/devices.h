#ifndef HONE_DAEMON_WORKER_DEVICES_H_
#define HONE_DAEMON_WORKER_DEVICES_H_

#include "absl/status/statusor.h"
#include "daemon/worker/opencl.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// Every device of every platform, with notices on drivers that are missing or unregistered.
worker::Reply ListDevices();

// Opens the device that ListDevices() described as `wanted`.
absl::StatusOr<cl::Device> FindDevice(const v1::Device& wanted);
absl::StatusOr<Context> OpenDevice(const v1::Device& wanted);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DEVICES_H_
