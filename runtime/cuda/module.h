#ifndef HONE_RUNTIME_CUDA_MODULE_H_
#define HONE_RUNTIME_CUDA_MODULE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/backend.h"
#include "runtime/cuda/context.h"

namespace hone::runtime::cuda {

// A binary, which is loaded on the GPU when a kernel is first asked for.
class CudaModule : public Module {
 public:
  struct Function {
    FunctionHandle handle = nullptr;
    int most_threads = 0;
    int registers = 0;
    int static_shared_bytes = 0;
    std::array<int, 3> cluster{};  // Zeros, unless the source fixes it.
  };

  // All launches share a module's variables, so those that fill them take turns.
  struct VariablesUse {
    std::mutex mutex;
    std::shared_ptr<OpaqueEvent> last_end;
  };

  CudaModule(SharedContext context, v1::Binary binary)
      : context_(std::move(context)), binary_(std::move(binary)) {}

  // The kernels' own limits are known only once it is loaded. In a process that has no context
  // yet, they are left to Load().
  int64_t Check(const BoundPlan& plan) override;
  std::string BuildLog() const override { return binary_.log(); }
  std::unique_ptr<Kernel> Load(const BoundLaunch& launch) const override;

  const SharedContext& context() const { return context_; }
  // These two take a name as the plan has it. Safe from any thread.
  const Function& FunctionNamed(const std::string& name) const;
  Address VariableNamed(const std::string& name) const;
  const std::shared_ptr<VariablesUse>& variables_use() const { return variables_use_; }
  // Keeps the functions valid.
  std::shared_ptr<OpaqueModule> Loaded() const;

 private:
  const SharedContext context_;
  const v1::Binary binary_;
  const std::shared_ptr<VariablesUse> variables_use_ = std::make_shared<VariablesUse>();
  mutable std::recursive_mutex mutex_;
  mutable std::shared_ptr<OpaqueModule> loaded_;
  mutable std::map<std::string, Function> functions_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_MODULE_H_
