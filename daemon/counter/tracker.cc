#include "daemon/counter/tracker.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "daemon/counter/preparation.h"

namespace hone::counter {
namespace {

// Without a call's callee.
unsigned OperandCount(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr ? call->arg_size() : instruction.getNumOperands();
}

size_t BytesOf(const llvm::Value* value) {
  const auto [size, count] = oclgrind::getValueSize(value);
  return size_t{size} * count;
}

// The operand that it puts in memory, or null.
const llvm::Value* StoredValue(const Operation& operation) {
  if (llvm::isa<llvm::StoreInst>(operation.instruction) ||
      absl::StartsWith(operation.callee, "vstore")) {
    return operation.instruction->getOperand(0);
  }
  return absl::StartsWith(operation.callee, "llvm.memset") ? operation.instruction->getOperand(1)
                                                           : nullptr;
}

// Whether this operand decides where it goes, or which memory it touches.
bool Steers(const Operation& operation, unsigned index) {
  if (operation.is_branch) return index == 0;
  const llvm::Value* operand = operation.instruction->getOperand(index);
  if (operation.kind == Operation::Kind::kMemory) {
    return operand != StoredValue(operation) && operation.callee != "prefetch";
  }
  return operation.kind != Operation::Kind::kFree && !operation.callee.empty() &&
         operand->getType()->isPointerTy();
}

}  // namespace

MarksView Tracker::Item::Of(const llvm::Value* value) const {
  if (values.empty()) return {};
  const auto found = values.find(value);
  return found == values.end() ? MarksView() : found->second;
}

void Tracker::Item::Set(const llvm::Value* value, Marks marks) {
  if (!std::ranges::all_of(marks, &Mark::empty)) {
    values[value] = std::move(marks);
  } else if (!values.empty()) {
    values.erase(value);
  }
}

void Tracker::BeginGroup(int item_count) {
  items_.clear();
  items_.resize(item_count);
  contents_.BeginGroup(item_count);
}

Mark Tracker::Before(const Operation& operation, const SubGroup& wave) {
  index_ = wave.id * wave.max_size + wave.lane;
  item_ = wave.items[wave.lane];
  loaded_.clear();
  Item& item = items_[index_];
  if (item.values.empty()) return {};
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(operation.instruction)) {
    const MarksView marks = item.Of(phi->getIncomingValueForBlock(item_->getPreviousBlock()));
    item.phis.emplace_back(phi, Marks(marks.begin(), marks.end()));
    return {};
  }
  for (auto& [phi, marks] : item.phis) item.Set(phi, std::move(marks));
  item.phis.clear();
  Mark steering;
  for (unsigned k = 0; k < OperandCount(*operation.instruction); ++k) {
    if (Steers(operation, k)) steering.Add(Blend(item.Of(operation.instruction->getOperand(k))));
  }
  return steering;
}

void Tracker::After(const Operation& operation, const SubGroup& wave) {
  const llvm::Instruction* instruction = operation.instruction;
  if (instruction->getType()->isVoidTy() || llvm::isa<llvm::PHINode>(instruction)) return;
  items_[index_].Set(instruction, Result(operation, wave));
}

Tracker::Operands Tracker::OperandsOf(const Operation& operation) const {
  Operands operands;
  for (unsigned k = 0; k < OperandCount(*operation.instruction); ++k) {
    const llvm::Value* operand = operation.instruction->getOperand(k);
    operands.push_back({item_->getOperand(operand), items_[index_].Of(operand)});
  }
  return operands;
}

Marks Tracker::Result(const Operation& operation, const SubGroup& wave) {
  const llvm::Instruction& instruction = *operation.instruction;
  switch (operation.kind) {
    case Operation::Kind::kMemory:
    case Operation::Kind::kAtomic:
      if (loaded_.empty()) return {};
      return Resize(loaded_, oclgrind::getValueSize(&instruction).second, BytesOf(&instruction));
    case Operation::Kind::kWave:
      return CollectiveResult(operation, wave);
    case Operation::Kind::kControl:
      return {};
    default:
      break;
  }
  if (operation.callee == kUnwrittenMarker) {
    return Marks(BytesOf(&instruction), contents_.UnwrittenVariable(instruction));
  }
  const Item& item = items_[index_];
  const auto is_marked = [&](const llvm::Use& operand) { return !item.Of(operand).empty(); };
  if (item.values.empty() || std::ranges::none_of(instruction.operands(), is_marked)) return {};
  return Propagate(operation, OperandsOf(operation));
}

Marks Tracker::CollectiveResult(const Operation& operation, const SubGroup& wave) const {
  const auto& call = llvm::cast<llvm::CallInst>(*operation.instruction);
  if (call.arg_empty()) return {};
  Mark blend;
  if (call.arg_size() > 1) blend = Blend(items_[index_].Of(call.getArgOperand(1)));
  for (uint64_t rest = SourceLanes(wave, call, operation.callee); rest != 0; rest &= rest - 1) {
    const Item& source = items_[index_ - wave.lane + std::countr_zero(rest)];
    blend.Add(Blend(source.Of(call.getArgOperand(0))));
  }
  return Marks(BytesOf(&call), blend);
}

void Tracker::Load(const Operation& operation, const oclgrind::Memory& memory, size_t address,
                   size_t size) {
  loaded_ = contents_.Load(memory, index_, address, size, *operation.instruction);
}

Contents::Replaced Tracker::Store(const Operation& operation, const oclgrind::Memory& memory,
                                  size_t address, size_t size) {
  const Item& item = items_[index_];
  Marks marks;
  if (operation.copies) {
    marks = std::exchange(loaded_, {});
  } else if (const llvm::Value* value = StoredValue(operation)) {
    const MarksView held = item.Of(value);
    if (!held.empty()) marks = Resize(held, oclgrind::getValueSize(value).second, size);
  } else {  // The second result of a built-in such as sincos, which has the shape of its argument.
    const llvm::Value* argument = operation.instruction->getOperand(0);
    marks = Resize(item.Of(argument), oclgrind::getValueSize(argument).second, size);
  }
  if (!marks.empty()) marks.resize(size);
  Contents::Replaced replaced =
      contents_.Store(memory, index_, address, size, marks, *operation.instruction);
  replaced.guessed = replaced.guessed || Blend(marks).guessed;
  return replaced;
}

void Tracker::Atomic(const Operation& operation, const oclgrind::Memory& memory, size_t address,
                     size_t size) {
  Load(operation, memory, address, size);
  const Operands operands = OperandsOf(operation);
  const Marks left =
      PropagateAtomic(operation, loaded_, absl::MakeConstSpan(operands).subspan(1), size);
  contents_.Store(memory, index_, address, size, left, *operation.instruction);
}

}  // namespace hone::counter
