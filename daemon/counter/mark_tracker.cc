#include "daemon/counter/mark_tracker.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "daemon/counter/ir_rewrites.h"

namespace hone::counter {
namespace {

// The number of operands, not counting a call's callee.
unsigned OperandCount(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr ? call->arg_size() : instruction.getNumOperands();
}

size_t BytesOf(const llvm::Value* value) {
  const auto [size, count] = oclgrind::getValueSize(value);
  return size_t{size} * count;
}

// Returns the operand that the instruction stores in memory, or null.
const llvm::Value* StoredValue(const InstructionInfo& info) {
  if (llvm::isa<llvm::StoreInst>(info.instruction) || absl::StartsWith(info.callee, "vstore")) {
    return info.instruction->getOperand(0);
  }
  return absl::StartsWith(info.callee, "llvm.memset") ? info.instruction->getOperand(1) : nullptr;
}

// Whether this operand decides which way a branch goes, or which memory is accessed.
bool DecidesPathOrAddress(const InstructionInfo& info, unsigned index) {
  if (info.is_branch) return index == 0;
  const llvm::Value* operand = info.instruction->getOperand(index);
  if (info.kind == InstructionInfo::Kind::kMemory) {
    return operand != StoredValue(info) && info.callee != "prefetch";
  }
  return info.kind != InstructionInfo::Kind::kFree && !info.callee.empty() &&
         operand->getType()->isPointerTy();
}

}  // namespace

MarksView MarkTracker::ItemMarks::Of(const llvm::Value* value) const {
  if (values.empty()) return {};
  const auto found = values.find(value);
  return found == values.end() ? MarksView() : found->second;
}

void MarkTracker::ItemMarks::Set(const llvm::Value* value, Marks marks) {
  if (!std::ranges::all_of(marks, &Mark::empty)) {
    values[value] = std::move(marks);
  } else if (!values.empty()) {
    values.erase(value);
  }
}

void MarkTracker::BeginGroup(int item_count) {
  items_.clear();
  items_.resize(item_count);
  memory_marks_.BeginGroup(item_count);
}

Mark MarkTracker::Before(const InstructionInfo& info, const SubGroup& wave) {
  index_ = wave.id * wave.max_size + wave.lane;
  item_ = wave.items[wave.lane];
  loaded_.clear();
  ItemMarks& item = items_[index_];
  if (item.values.empty()) return {};
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(info.instruction)) {
    const MarksView marks = item.Of(phi->getIncomingValueForBlock(item_->getPreviousBlock()));
    item.phis.emplace_back(phi, Marks(marks.begin(), marks.end()));
    return {};
  }
  for (auto& [phi, marks] : item.phis) item.Set(phi, std::move(marks));
  item.phis.clear();
  Mark control;
  for (unsigned k = 0; k < OperandCount(*info.instruction); ++k) {
    if (DecidesPathOrAddress(info, k)) control.Add(Blend(item.Of(info.instruction->getOperand(k))));
  }
  return control;
}

void MarkTracker::After(const InstructionInfo& info, const SubGroup& wave) {
  const llvm::Instruction* instruction = info.instruction;
  if (instruction->getType()->isVoidTy() || llvm::isa<llvm::PHINode>(instruction)) return;
  items_[index_].Set(instruction, Result(info, wave));
}

MarkTracker::OperandList MarkTracker::OperandsOf(const InstructionInfo& info) const {
  OperandList operands;
  for (unsigned k = 0; k < OperandCount(*info.instruction); ++k) {
    const llvm::Value* operand = info.instruction->getOperand(k);
    operands.push_back({item_->getOperand(operand), items_[index_].Of(operand)});
  }
  return operands;
}

Marks MarkTracker::Result(const InstructionInfo& info, const SubGroup& wave) {
  const llvm::Instruction& instruction = *info.instruction;
  switch (info.kind) {
    case InstructionInfo::Kind::kMemory:
    case InstructionInfo::Kind::kAtomic:
      if (loaded_.empty()) return {};
      return Resize(loaded_, oclgrind::getValueSize(&instruction).second, BytesOf(&instruction));
    case InstructionInfo::Kind::kWave:
      return CollectiveResult(info, wave);
    case InstructionInfo::Kind::kControl:
      return {};
    default:
      break;
  }
  if (info.callee == kUnwrittenMarker) {
    return Marks(BytesOf(&instruction), memory_marks_.UnwrittenVariable(instruction));
  }
  const ItemMarks& item = items_[index_];
  const auto is_marked = [&](const llvm::Use& operand) { return !item.Of(operand).empty(); };
  if (item.values.empty() || std::ranges::none_of(instruction.operands(), is_marked)) return {};
  return Propagate(info, OperandsOf(info));
}

Marks MarkTracker::CollectiveResult(const InstructionInfo& info, const SubGroup& wave) const {
  const auto& call = llvm::cast<llvm::CallInst>(*info.instruction);
  if (call.arg_empty()) return {};
  Mark blend;
  if (call.arg_size() > 1) blend = Blend(items_[index_].Of(call.getArgOperand(1)));
  for (uint64_t rest = SourceLanes(wave, call, info.callee); rest != 0; rest &= rest - 1) {
    const ItemMarks& source = items_[index_ - wave.lane + std::countr_zero(rest)];
    blend.Add(Blend(source.Of(call.getArgOperand(0))));
  }
  return Marks(BytesOf(&call), blend);
}

void MarkTracker::Load(const InstructionInfo& info, const oclgrind::Memory& memory, size_t address,
                       size_t size) {
  loaded_ = memory_marks_.Load(memory, index_, address, size, *info.instruction);
}

MemoryMarks::Replaced MarkTracker::Store(const InstructionInfo& info,
                                         const oclgrind::Memory& memory, size_t address,
                                         size_t size) {
  const ItemMarks& item = items_[index_];
  Marks marks;
  if (info.copies) {
    marks = std::exchange(loaded_, {});
  } else if (const llvm::Value* value = StoredValue(info)) {
    const MarksView held = item.Of(value);
    if (!held.empty()) marks = Resize(held, oclgrind::getValueSize(value).second, size);
  } else {  // The second result of a built-in such as sincos, which has the shape of its argument.
    const llvm::Value* argument = info.instruction->getOperand(0);
    marks = Resize(item.Of(argument), oclgrind::getValueSize(argument).second, size);
  }
  if (!marks.empty()) marks.resize(size);
  MemoryMarks::Replaced replaced =
      memory_marks_.Store(memory, index_, address, size, marks, *info.instruction);
  replaced.uncertain = replaced.uncertain || Blend(marks).uncertain;
  return replaced;
}

void MarkTracker::Atomic(const InstructionInfo& info, const oclgrind::Memory& memory,
                         size_t address, size_t size) {
  Load(info, memory, address, size);
  const OperandList operands = OperandsOf(info);
  const Marks left = PropagateAtomic(info, loaded_, absl::MakeConstSpan(operands).subspan(1), size);
  memory_marks_.Store(memory, index_, address, size, left, *info.instruction);
}

}  // namespace hone::counter
