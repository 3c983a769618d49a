#ifndef HONE_RUNTIME_OPENCL_DEVICE_H_
#define HONE_RUNTIME_OPENCL_DEVICE_H_

#include <memory>

#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

std::unique_ptr<Device> MakeDevice(Context context);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_DEVICE_H_
