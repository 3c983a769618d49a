#ifndef HONE_RUNTIME_CUDA_BINARY_COMPILER_H_
#define HONE_RUNTIME_CUDA_BINARY_COMPILER_H_

#include <filesystem>
#include <string>

#include "hone/v1/plan.pb.h"
#include "runtime/cuda/nvrtc.h"

namespace hone::runtime::cuda {

// "sm_86", or from Hopper on one such as "sm_90a", which has all of that GPU's instructions.
std::string ArchitectureOf(int compute_capability);

// Compiles plans to cubins for one architecture, and needs no GPU. Safe from any thread.
class BinaryCompiler {
 public:
  // Unless `cache_folder` is empty, binaries are kept there for all processes. An empty
  // `architecture` means ArchitectureOf().
  BinaryCompiler(const Nvrtc& nvrtc, int compute_capability, std::filesystem::path cache_folder,
                 const std::string& architecture = "");

  // Throws as Compiler::Compile() does, or a kUnavailable error.
  v1::Binary Compile(const v1::Plan& plan) const;

 private:
  const Nvrtc& nvrtc_;
  const int compute_capability_;
  const std::string architecture_;
  const std::filesystem::path cache_folder_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_BINARY_COMPILER_H_
