#ifndef HONE_RUNTIME_CUDA_BACKEND_H_
#define HONE_RUNTIME_CUDA_BACKEND_H_

// The CUDA back end. Its native handles are device pointers and CUstream, and it takes no event of
// an application's. It opens the driver and NVRTC when it first needs them.

#include <filesystem>
#include <memory>
#include <string>

#include "runtime/backend.h"

namespace hone::runtime::cuda {

// Unless `cache_folder` is empty, processes share their binaries through it.
std::unique_ptr<Backend> MakeBackend(std::filesystem::path cache_folder = {});

// The GPU with this ordinal in this process, in its primary context.
std::unique_ptr<Device> BorrowDevice(int ordinal);
// What Device::BorrowQueue() takes for an application's stream, where null is the default one. It
// gives null for the handle that means another stream on each thread.
void* NativeQueue(void* stream);

// A typical GPU of an architecture such as "sm_90a", with which plans can be made and compiled on a
// machine that has none.
class Target {
 public:
  static absl::StatusOr<Target> Create(const std::string& architecture);

  const v1::Device& device() const { return device_; }
  // Compiles the plan, and holds it against the signatures and the limits that need no GPU. Returns
  // how it passes a limit, or "". Throws any other CandidateFault, or a kUnavailable error. Safe
  // from any thread.
  std::string Check(const v1::Plan& plan) const;

 private:
  std::string architecture_;
  v1::Device device_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_BACKEND_H_
