#ifndef HONE_RUNTIME_CUDA_OWN_KERNELS_H_
#define HONE_RUNTIME_CUDA_OWN_KERNELS_H_

#include <functional>
#include <string>

#include "runtime/cuda/module.h"
#include "runtime/cuda/queue.h"

namespace hone::runtime::cuda {

// One of Hone's own sources, compiled and loaded.
class OwnKernels {
 public:
  struct Shape {
    size_t blocks;
    unsigned shared_bytes = 0;
  };
  static constexpr unsigned kThreads = 256;  // In each block.

  OwnKernels(const Compiler& compiler, const char* source, const std::string& options,
             const std::vector<std::string>& names) {
    v1::Plan plan;
    plan.set_source(source);
    plan.set_build_options(options);
    plan.mutable_kernels()->Assign(names.begin(), names.end());
    try {
      module_ = std::static_pointer_cast<CudaModule>(compiler.Compile(plan));
    } catch (const CandidateFault& fault) {
      throw Unavailable(std::string("Hone's own kernels do not build: ") + fault.what());
    }
    for (const std::string& name : names) module_->FunctionNamed(name);
  }

  // Each argument has its parameter's size, and memory is passed as an Address.
  template <typename... Arguments>
  void Launch(CudaQueue& queue, const std::string& name, Shape shape,
              Arguments... arguments) const {
    const Context::Scope scope(*module_->context());
    const LaunchConfig config{.grid = {static_cast<unsigned>(shape.blocks), 1, 1},
                              .block = {kThreads, 1, 1},
                              .shared_bytes = shape.shared_bytes,
                              .stream = queue.Stream()};
    std::array<void*, sizeof...(Arguments)> parameters = {&arguments...};
    HONE_CUDA(cuLaunchKernelEx, &config, module_->FunctionNamed(name).handle, parameters.data(),
              nullptr);
  }

 private:
  std::shared_ptr<CudaModule> module_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_OWN_KERNELS_H_
