#include "daemon/counter/operations.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <initializer_list>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hone::counter {
namespace {

using Kind = Operation::Kind;

int Width(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector == nullptr ? 1 : static_cast<int>(vector->getNumElements());
}

bool HasPrefix(const std::string& name, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* p) { return absl::StartsWith(name, p); });
}

bool TouchesFloats(const llvm::Instruction& instruction) {
  return instruction.getType()->isFPOrFPVectorTy() ||
         (instruction.getNumOperands() > 0 &&
          instruction.getOperand(0)->getType()->isFPOrFPVectorTy());
}

int FlopsOfCall(const llvm::CallInst& call, const std::string& name) {
  if (!call.getType()->isFPOrFPVectorTy() || call.arg_empty() ||
      HasPrefix(name, {"convert_", "fabs", "llvm.fabs", "copysign", "nan"})) {
    return 0;
  }
  const int width = Width(call.getArgOperand(0)->getType());
  if (name == "fma" || name == "mad" || HasPrefix(name, {"llvm.fmuladd", "llvm.fma."})) {
    return 2 * width;
  }
  if (name == "dot") return 2 * width - 1;
  if (name == "length" || name == "fast_length") return 2 * width;
  if (name == "distance" || name == "fast_distance") return 3 * width;
  if (name == "normalize" || name == "fast_normalize" || name == "mix") return 3 * width;
  return name == "cross" ? 9 : Width(call.getType());
}

std::string CalleeName(const llvm::CallInst& call) {
  llvm::StringRef name = call.getCalledOperand()->stripPointerCasts()->getName();
  size_t length = 0;
  if (name.consume_front("_Z") && !name.consumeInteger(10, length)) name = name.take_front(length);
  return name.str();
}

bool DoesNothing(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::BitCastInst>(instruction) &&
         instruction.getType() == instruction.getOperand(0)->getType();
}

void ClassifyCall(const llvm::CallInst& call, Operation& operation) {
  const std::string& name = operation.callee = CalleeName(call);
  operation.copies =
      HasPrefix(name, {"llvm.memcpy", "llvm.memmove", "async_work_group", "wait_group_events"});
  if (HasPrefix(name, {"llvm.lifetime", "llvm.dbg"})) {
    operation.kind = Kind::kFree;
  } else if (HasPrefix(name, {"sub_group_", "intel_sub_group_"})) {
    operation.kind = Kind::kWave;
    const bool folds = absl::StrContains(name, "_reduce_") || absl::StrContains(name, "_scan_");
    operation.flops = folds && TouchesFloats(call) ? 1 : 0;
  } else if (HasPrefix(name, {"atomic_", "atom_"})) {
    operation.kind = Kind::kAtomic;
  } else if (HasPrefix(name, {"vload", "vstore", "llvm.mem", "async_work_group", "prefetch"})) {
    operation.kind = Kind::kMemory;
  } else if (call.getType()->isVoidTy() || name == "printf") {
    operation.kind = Kind::kControl;  // Barriers and fences.
  } else if (TouchesFloats(call) && !HasPrefix(name, {"select", "bitselect", "shuffle"})) {
    operation.kind = Kind::kFloat;
    operation.flops = FlopsOfCall(call, name);
  }
}

Operation Classify(const llvm::Instruction& instruction) {
  Operation operation{.instruction = &instruction};
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    ClassifyCall(*call, operation);
  } else if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) || DoesNothing(instruction)) {
    operation.kind = Kind::kFree;
  } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
    operation.kind = Kind::kMemory;
  } else if (instruction.isTerminator()) {
    operation.kind = Kind::kControl;
    operation.is_branch = instruction.getNumSuccessors() > 1;
  } else if (TouchesFloats(instruction) && !llvm::isa<llvm::BitCastInst>(instruction) &&
             llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::CastInst>(
                 instruction)) {
    operation.kind = Kind::kFloat;
    if (instruction.isBinaryOp()) operation.flops = Width(instruction.getType());
  }
  return operation;
}

}  // namespace

Operations ClassifyInstructions(const llvm::Function& kernel) {
  // The analysis takes a mutable function, but only reads it.
  const llvm::PostDominatorTree tree(const_cast<llvm::Function&>(kernel));
  Operations operations;
  std::set<const llvm::Value*> atomic_targets;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    Operation& operation = operations[&instruction] = Classify(instruction);
    if (operation.kind == Kind::kAtomic) {
      atomic_targets.insert(instruction.getOperand(0)->stripPointerCasts());
    }
    const auto* node = operation.is_branch ? tree.getNode(instruction.getParent()) : nullptr;
    if (node != nullptr && node->getIDom() != nullptr && node->getIDom()->getBlock() != nullptr) {
      operation.join = &node->getIDom()->getBlock()->front();
    }
  }
  for (auto& [instruction, operation] : operations) {
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(instruction);
    if (pointer == nullptr) continue;
    const bool global = pointer->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceGlobal;
    operation.is_deliberate = (global && instruction->isVolatile()) ||
                              (llvm::isa<llvm::LoadInst>(instruction) &&
                               atomic_targets.contains(pointer->stripPointerCasts()));
  }
  return operations;
}

std::string SourceLine(const llvm::Instruction& instruction) {
  // One that the optimizer has moved or merged has no line, but what it feeds or follows has.
  std::vector<const llvm::Instruction*> near = {&instruction};
  for (const llvm::User* user : instruction.users()) {
    near.push_back(llvm::dyn_cast<llvm::Instruction>(user));
  }
  for (const auto* earlier = &instruction; earlier != nullptr; earlier = earlier->getPrevNode()) {
    near.push_back(earlier);
  }
  for (const llvm::Instruction* each : near) {
    const llvm::DILocation* place = each == nullptr ? nullptr : each->getDebugLoc().get();
    if (place != nullptr && place->getLine() != 0) {
      return absl::StrCat(place->getFilename().str(), ":", place->getLine());
    }
  }
  return "kernel " + instruction.getFunction()->getName().str();
}

}  // namespace hone::counter
