#include "runtime/cuda/module.h"

#include "runtime/cuda/kernel.h"
#include "runtime/cuda/launch_checks.h"

namespace hone::runtime::cuda {

int64_t CudaModule::Check(const BoundPlan& plan) {
  CheckSignatures(binary_, plan);
  int64_t shared_bytes = 0;
  for (const auto* launches : {&plan.prepare, &plan.launches}) {
    for (const BoundLaunch& launch : *launches) {
      const int64_t own = context_->is_active()
                              ? CudaKernel(*this, launch).shared_bytes()
                              : ConfigOf(context_->info(), launch, SIZE_MAX).shared_bytes;
      shared_bytes = std::max(shared_bytes, own);
    }
  }
  return shared_bytes;
}

std::unique_ptr<Kernel> CudaModule::Load(const BoundLaunch& launch) const {
  return std::make_unique<CudaKernel>(*this, launch);
}

std::shared_ptr<OpaqueModule> CudaModule::Loaded() const {
  const std::scoped_lock lock(mutex_);
  if (loaded_ != nullptr) return loaded_;
  const Context::Scope scope(*context_);
  ModuleHandle handle = nullptr;
  HONE_CUDA(cuModuleLoadData, &handle, binary_.code().data());
  return loaded_ = context_->Own(handle, Api().cuModuleUnload);
}

const CudaModule::Function& CudaModule::FunctionNamed(const std::string& name) const {
  using enum FunctionAttribute;
  const std::scoped_lock lock(mutex_);
  if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
  const Context::Scope scope(*context_);
  Function function;
  // This also loads the function, which a driver otherwise leaves to its first launch.
  HONE_CUDA(cuModuleGetFunction, &function.handle, Loaded().get(),
            FindEntryPoint(binary_, name).lowered_name().c_str());
  HONE_CUDA(cuFuncGetAttribute, &function.most_threads, kMostThreads, function.handle);
  HONE_CUDA(cuFuncGetAttribute, &function.registers, kRegisters, function.handle);
  HONE_CUDA(cuFuncGetAttribute, &function.static_shared_bytes, kStaticSharedBytes, function.handle);
  // Launches at all sizes share the function, so it is allowed all that the device has.
  const auto room_bytes =
      static_cast<int>(context_->info().local_memory_bytes() - function.static_shared_bytes);
  if (room_bytes > 0)
    HONE_CUDA(cuFuncSetAttribute, function.handle, kMostDynamicSharedBytes, room_bytes);
  for (int d = 0; d < 3 && context_->info().compute_capability() >= 90; ++d) {
    HONE_CUDA(cuFuncGetAttribute, &function.cluster[d],
              static_cast<FunctionAttribute>(static_cast<int>(kClusterWidth) + d), function.handle);
  }
  return functions_[name] = function;
}

Address CudaModule::VariableNamed(const std::string& name) const {
  const Context::Scope scope(*context_);
  Address address = 0;
  size_t size_bytes = 0;
  HONE_CUDA(cuModuleGetGlobal, &address, &size_bytes, Loaded().get(),
            FindEntryPoint(binary_, name).lowered_name().c_str());
  return address;
}

}  // namespace hone::runtime::cuda
