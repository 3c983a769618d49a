#include "daemon/counter/instruction_info.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <initializer_list>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hone::counter {
namespace {

using Kind = InstructionInfo::Kind;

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

void ClassifyCall(const llvm::CallInst& call, InstructionInfo& info) {
  const std::string& name = info.callee = CalleeName(call);
  info.copies =
      HasPrefix(name, {"llvm.memcpy", "llvm.memmove", "async_work_group", "wait_group_events"});
  if (HasPrefix(name, {"llvm.lifetime", "llvm.dbg"})) {
    info.kind = Kind::kFree;
  } else if (HasPrefix(name, {"sub_group_", "intel_sub_group_"})) {
    info.kind = Kind::kWave;
    const bool folds = absl::StrContains(name, "_reduce_") || absl::StrContains(name, "_scan_");
    info.flops = folds && TouchesFloats(call) ? 1 : 0;
  } else if (HasPrefix(name, {"atomic_", "atom_"})) {
    info.kind = Kind::kAtomic;
  } else if (HasPrefix(name, {"vload", "vstore", "llvm.mem", "async_work_group", "prefetch",
                              "read_image", "write_image"})) {
    info.kind = Kind::kMemory;
  } else if (call.getType()->isVoidTy() || name == "printf") {
    info.kind = Kind::kControl;  // Barriers and fences.
  } else if (TouchesFloats(call) && !HasPrefix(name, {"select", "bitselect", "shuffle"})) {
    info.kind = Kind::kFloat;
    info.flops = FlopsOfCall(call, name);
  }
}

InstructionInfo Classify(const llvm::Instruction& instruction) {
  InstructionInfo info{.instruction = &instruction};
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    ClassifyCall(*call, info);
  } else if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) || DoesNothing(instruction)) {
    info.kind = Kind::kFree;
  } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
    info.kind = Kind::kMemory;
  } else if (instruction.isTerminator()) {
    info.kind = Kind::kControl;
    info.is_branch = instruction.getNumSuccessors() > 1;
  } else if (TouchesFloats(instruction) && !llvm::isa<llvm::BitCastInst>(instruction) &&
             llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::CastInst>(
                 instruction)) {
    info.kind = Kind::kFloat;
    if (instruction.isBinaryOp()) info.flops = Width(instruction.getType());
  }
  return info;
}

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
    if (call->arg_empty() || HasPrefix(info.callee, {"vload", "read_image", "get_image"}))
      return nullptr;
    const bool first = info.copies || info.kind == InstructionInfo::Kind::kAtomic ||
                       HasPrefix(info.callee, {"llvm.memset", "write_image"});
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

InstructionInfos ClassifyInstructions(const llvm::Function& kernel) {
  // The analysis takes a mutable function, but only reads it.
  const llvm::PostDominatorTree tree(const_cast<llvm::Function&>(kernel));
  InstructionInfos infos;
  std::set<const llvm::Value*> atomic_targets;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    InstructionInfo& info = infos[&instruction] = Classify(instruction);
    if (info.kind == Kind::kAtomic) {
      atomic_targets.insert(instruction.getOperand(0)->stripPointerCasts());
    }
    const auto* node = info.is_branch ? tree.getNode(instruction.getParent()) : nullptr;
    if (node != nullptr && node->getIDom() != nullptr && node->getIDom()->getBlock() != nullptr) {
      info.join = &node->getIDom()->getBlock()->front();
    }
  }
  for (auto& [instruction, info] : infos) {
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(instruction);
    if (pointer == nullptr) continue;
    const bool global = pointer->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceGlobal;
    info.acts_as_atomic = (global && instruction->isVolatile()) ||
                          (llvm::isa<llvm::LoadInst>(instruction) &&
                           atomic_targets.contains(pointer->stripPointerCasts()));
  }
  return infos;
}

std::string SourceLine(const llvm::Instruction& instruction) {
  // An instruction that the optimizer moved has no line, so try its users and predecessors too.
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
