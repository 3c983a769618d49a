// Tracks the program's kernels and kernel arguments.

#ifndef HONE_CLIENT_LAYER_KERNELS_H_
#define HONE_CLIENT_LAYER_KERNELS_H_

#include <mutex>
#include <string>
#include <vector>

#include "client/layer/driver.h"
#include "client/layer/handle_registry.h"
#include "client/layer/programs.h"
#include "client/layer/records.h"

namespace hone::layer {

struct KernelState {
  struct Bindings {
    std::vector<ArgumentValue> arguments;
    bool uses_svm = false;  // Whether clSetKernelExecInfo was called.
  };

  std::shared_ptr<const ProgramBuild> build;  // Null if the layer has not seen its source.
  std::mutex mutex;                           // Guards the members below.
  Bindings bindings;
  cl_device_id device = nullptr;  // The device for which `id` was computed.
  uint64_t id = 0;
};

using KernelRegistry = HandleRegistry<cl_kernel, KernelState>;

std::string KernelName(cl_kernel kernel);
// An id that is equal, in any process, for kernels of one name, build and device model. Never 0.
uint64_t KernelId(cl_kernel kernel, KernelState& state, cl_device_id device);

KernelRecord DescribeKernel(cl_kernel kernel, const KernelState& state, cl_device_id device);

void HookKernels(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_KERNELS_H_
