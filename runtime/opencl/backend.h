#ifndef HONE_RUNTIME_OPENCL_BACKEND_H_
#define HONE_RUNTIME_OPENCL_BACKEND_H_

// The OpenCL back end. Its native handles are cl_mem, cl_event and cl_command_queue.

#include <memory>

#include "runtime/backend.h"

namespace hone::runtime::opencl {

// The devices of every registered platform.
std::unique_ptr<Backend> MakeBackend();

// An application's cl_device_id, in its cl_context, which is retained.
std::unique_ptr<Device> BorrowDevice(void* context, void* device);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_BACKEND_H_
