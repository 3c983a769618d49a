#ifndef HONE_CORE_WORKLOAD_TARGET_H_
#define HONE_CORE_WORKLOAD_TARGET_H_

// The architectures that a strategy can ask for, since OpenCL's compiler cannot be asked for them.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "hone/v1/plan.pb.h"

namespace hone {

struct CodeTarget {
  const char* name;        // In a manifest, and in PTX.
  const char* base;        // What NVIDIA's OpenCL compiler writes in its place.
  const char* macro;       // Comes before each instruction that needs the target.
  int compute_capability;  // The only one that runs its code.
  int64_t local_memory_bytes;
};

inline constexpr CodeTarget kHopperTarget = {"sm_90a", "sm_90", "HONE_SM_90A", 90, 227 << 10};
inline constexpr std::array kCodeTargets = {kHopperTarget};

// Null if there is none of that name.
inline const CodeTarget* FindCodeTarget(const std::string& name) {
  const auto* found = std::ranges::find(kCodeTargets, name, &CodeTarget::name);
  return found == kCodeTargets.end() ? nullptr : found;
}

// Gives a plan's finished code for a device.
using BinarySource = std::function<absl::StatusOr<std::shared_ptr<const v1::Binary>>(
    const v1::Device&, const v1::Plan&)>;

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_TARGET_H_
