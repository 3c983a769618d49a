// Follows the program's builds, kernels and arguments.

#ifndef HONE_CLIENT_LAYER_KERNELS_H_
#define HONE_CLIENT_LAYER_KERNELS_H_

#include <mutex>
#include <string>
#include <vector>

#include "client/layer/driver.h"
#include "client/layer/records.h"
#include "client/layer/handle_registry.h"

namespace hone::layer {

// What a program was built from. A driver may rewrite the options that it reports, and included
// files may change or go, so the layer keeps both.
struct ProgramBuild {
  std::string options;
  std::vector<SourceFile> sources;
  uint64_t hash = 0;  // Of both.
};

struct ArgumentValue {
  enum class Kind : uint8_t { kUnset, kValue, kNull, kSvm };
  Kind kind = Kind::kUnset;
  size_t size_bytes = 0;
  uint64_t bits = 0;  // A value of up to 8 bytes, which may be a cl_mem.
};

struct KernelState {
  struct Bindings {
    std::vector<ArgumentValue> arguments;
    bool uses_svm = false;  // By way of clSetKernelExecInfo.
  };

  std::shared_ptr<const ProgramBuild> build;  // Null if it was linked.
  std::mutex mutex;                    // For the rest.
  Bindings bindings;
  cl_device_id device = nullptr;  // The one that `id` is for.
  uint64_t id = 0;
};

using KernelRegistry = HandleRegistry<cl_kernel, KernelState>;

// Equal for kernels of one name, build and device model, in any process. Never 0.
uint64_t KernelId(cl_kernel kernel, KernelState& state, cl_device_id device);

KernelRecord DescribeKernel(cl_kernel kernel, const KernelState& state, cl_device_id device);

void HookKernels(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_KERNELS_H_
