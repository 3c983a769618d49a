#include "daemon/counter/effects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

#include "absl/strings/match.h"

namespace hone::counter {
namespace {

bool PointsToGlobal(const llvm::Value* value) {
  return value->getType()->isPointerTy() &&
         value->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceGlobal;
}

// The pointer to global memory that it writes through, or null.
const llvm::Value* WrittenPointer(const Operation& operation) {
  const llvm::Value* pointer = nullptr;
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(operation.instruction)) {
    pointer = store->getPointerOperand();
  } else if (const auto* call = llvm::dyn_cast<llvm::CallInst>(operation.instruction)) {
    if (call->arg_empty() || absl::StartsWith(operation.callee, "vload")) return nullptr;
    const bool first = operation.copies || operation.kind == Operation::Kind::kAtomic ||
                       absl::StartsWith(operation.callee, "llvm.memset");
    pointer = call->getArgOperand(first ? 0 : call->arg_size() - 1);
  }
  return pointer != nullptr && PointsToGlobal(pointer) ? pointer : nullptr;
}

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

Effects FindEffects(const Operations& operations, const v1::Launch& launch) {
  Effects effects;
  for (const auto& [instruction, operation] : operations) {
    const llvm::Value* pointer = WrittenPointer(operation);
    if (pointer == nullptr) continue;
    const bool atomic = operation.kind == Operation::Kind::kAtomic;
    effects.communicates = effects.communicates || atomic || operation.is_deliberate;
    std::set<std::string> names = BuffersBehind(pointer, launch);
    if (!atomic || absl::EndsWith(operation.callee, "_xchg") ||
        absl::EndsWith(operation.callee, "_and")) {
      effects.replaced.insert(names.begin(), names.end());
    }
    effects.changed.merge(names);
  }
  return effects;
}

}  // namespace hone::counter
