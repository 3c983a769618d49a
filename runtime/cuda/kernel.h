#ifndef HONE_RUNTIME_CUDA_KERNEL_H_
#define HONE_RUNTIME_CUDA_KERNEL_H_

#include <memory>
#include <vector>

#include "runtime/cuda/module.h"

namespace hone::runtime::cuda {

class CudaKernel : public Kernel {
 public:
  // Throws a LAUNCH_FAILED fault if the launch is past the compiled kernel's own limits.
  CudaKernel(const CudaModule& module, const BoundLaunch& launch);

  // Static and dynamic together.
  int64_t shared_bytes() const {
    return int64_t{function_.static_shared_bytes} + config_.shared_bytes;
  }
  bool fills_variables() const { return !variables_.empty(); }

  // Queues the copies into its variables, and the launch. The context must be current.
  void Launch(StreamHandle stream, std::span<const Memory> memory, const CallValues& values);

 private:
  struct Variable {
    Address address;
    const SymbolArgument* source;
  };
  struct TensorMap {
    EncodedTensorMap encoded;
    Address start = 0;  // That of the memory that it was last encoded for.
  };

  void SetCluster();
  void CheckLimits() const;
  void SetParameters(std::span<const Memory> memory, const CallValues& values);
  void Start();

  const SharedContext context_;
  const std::shared_ptr<OpaqueModule> module_;
  const std::shared_ptr<CudaModule::VariablesUse> variables_use_;
  const BoundLaunch& launch_;
  const CudaModule::Function function_;
  LaunchConfig config_;
  ClusterAttribute cluster_;
  std::vector<Variable> variables_;
  std::vector<TensorMap> tensor_maps_;
  std::vector<std::array<std::byte, sizeof(int64_t)>> words_;  // One for each argument.
  std::vector<void*> parameters_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_KERNEL_H_
