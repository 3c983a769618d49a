#ifndef HONE_RUNTIME_CUDA_DEVICE_H_
#define HONE_RUNTIME_CUDA_DEVICE_H_

#include <filesystem>
#include <memory>

#include "runtime/backend.h"

namespace hone::runtime::cuda {

// The device whose UUID `info` has. Neither CUDA nor NVRTC starts before it is needed.
std::unique_ptr<Device> MakeDevice(v1::Device info, std::filesystem::path cache_folder);

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_DEVICE_H_
