#include "daemon/counter/launch_effects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

#include "absl/strings/match.h"

namespace hone::counter {
namespace {

bool PointsToGlobal(const llvm::Value* value) {
  return value->getType()->isPointerTy() &&
         value->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceGlobal;
}

// Returns the pointer to global memory that the instruction writes through, or null.
const llvm::Value* WrittenPointer(const InstructionInfo& info) {
  const llvm::Value* pointer = nullptr;
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(info.instruction)) {
    pointer = store->getPointerOperand();
  } else if (const auto* call = llvm::dyn_cast<llvm::CallInst>(info.instruction)) {
    if (call->arg_empty() || absl::StartsWith(info.callee, "vload")) return nullptr;
    const bool first = info.copies || info.kind == InstructionInfo::Kind::kAtomic ||
                       absl::StartsWith(info.callee, "llvm.memset");
    pointer = call->getArgOperand(first ? 0 : call->arg_size() - 1);
  }
  return pointer != nullptr && PointsToGlobal(pointer) ? pointer : nullptr;
}

// Returns the names of the buffers that `pointer` may point into.
std::set<std::string> BuffersBehind(const llvm::Value* pointer, const v1::Launch& launch) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  std::set<std::string> names;
  for (const llvm::Value* object : objects) {
    const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
    for (int k = 0; k < launch.arguments_size(); ++k) {
      const bool may_be = argument == nullptr || static_cast<int>(argument->getArgNo()) == k;
      if (may_be && launch.arguments(k).has_buffer()) names.insert(launch.arguments(k).buffer());
    }
  }
  return names;
}

}  // namespace

LaunchEffects FindEffects(const InstructionInfos& infos, const v1::Launch& launch) {
  LaunchEffects effects;
  for (const auto& [instruction, info] : infos) {
    const llvm::Value* pointer = WrittenPointer(info);
    if (pointer == nullptr) continue;
    const bool atomic = info.kind == InstructionInfo::Kind::kAtomic;
    effects.communicates = effects.communicates || atomic || info.acts_as_atomic;
    std::set<std::string> names = BuffersBehind(pointer, launch);
    if (!atomic || absl::EndsWith(info.callee, "_xchg") || absl::EndsWith(info.callee, "_and")) {
      effects.replaced.insert(names.begin(), names.end());
    }
    effects.changed.merge(names);
  }
  return effects;
}

}  // namespace hone::counter
