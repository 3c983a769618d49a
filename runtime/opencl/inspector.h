#ifndef HONE_RUNTIME_OPENCL_INSPECTOR_H_
#define HONE_RUNTIME_OPENCL_INSPECTOR_H_

#include <memory>

#include "runtime/opencl/queue.h"

namespace hone::runtime::opencl {

// It runs the kernels of inspect.cl. The arguments must outlive it.
std::unique_ptr<Inspector> MakeInspector(const Context& context, OpenClQueue& queue);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_INSPECTOR_H_
