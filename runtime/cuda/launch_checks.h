#ifndef HONE_RUNTIME_CUDA_LAUNCH_CHECKS_H_
#define HONE_RUNTIME_CUDA_LAUNCH_CHECKS_H_

// Holds launches against a GPU's limits and the kernels' signatures, without a driver. Each
// function throws a LAUNCH_FAILED fault.

#include "absl/strings/str_cat.h"
#include "hone/v1/plan.pb.h"
#include "runtime/backend.h"
#include "runtime/cuda/driver.h"

namespace hone::runtime::cuda {

template <typename... Pieces>
[[noreturn]] void RefuseLaunch(const Pieces&... pieces) {
  throw CandidateFault(v1::TRIAL_STATUS_LAUNCH_FAILED, absl::StrCat(pieces...));
}

// The launch's grid, block and dynamic shared memory. If it has no work-group, this picks one that
// divides it, of at most `most_threads`.
LaunchConfig ConfigOf(const v1::Device& device, const BoundLaunch& launch, size_t most_threads);

// All that can be told without the source.
void CheckDeviceLimits(const v1::Device& device, const BoundPlan& plan);
void CheckSignatures(const v1::Binary& binary, const BoundPlan& plan);

// Throws a BUILD_FAILED fault if there is none of this name.
const v1::EntryPoint& FindEntryPoint(const v1::Binary& binary, const std::string& name);

// Whether the argument is one of the kernel's parameters.
inline bool IsParameter(const BoundArgument& argument) {
  return !std::holds_alternative<LocalArgument>(argument) &&
         !std::holds_alternative<SymbolArgument>(argument);
}

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_LAUNCH_CHECKS_H_
