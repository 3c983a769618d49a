#include "daemon/counter/propagation.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"

namespace hone::counter {
namespace {

using Operands = absl::Span<const MarkedValue>;
constexpr uint64_t kAllBits = ~uint64_t{0};

// One element of a value, of at most 64 bits.
struct Bits {
  uint64_t value = 0;
  uint64_t unwritten = 0;
  bool uncertain = false;
  uint16_t origin = 0;

  uint64_t sure() const { return uncertain ? 0 : ~unwritten; }
};

// Returns one element of a vector. A scalar is returned for any `element`.
Bits BitsOf(const MarkedValue& operand, size_t element) {
  const size_t size = std::min<size_t>(operand.value.size, sizeof(uint64_t));
  const size_t first = element < operand.value.num ? element * operand.value.size : 0;
  Bits bits;
  if (operand.value.data != nullptr) std::memcpy(&bits.value, operand.value.data + first, size);
  for (size_t k = 0; k < size && !operand.marks.empty(); ++k) {
    const Mark& mark = operand.marks[first + k];
    if (bits.unwritten == 0) bits.origin = mark.origin;
    bits.unwritten |= uint64_t{mark.unwritten} << 8 * k;
    bits.uncertain = bits.uncertain || mark.uncertain;
  }
  return bits;
}

void AppendMarks(const Bits& bits, size_t size_bytes, Marks& marks) {
  for (size_t k = 0; k < size_bytes; ++k) {
    const auto byte = static_cast<uint8_t>(bits.unwritten >> 8 * std::min<size_t>(k, 7));
    marks.push_back({byte, bits.uncertain, bits.origin});
  }
}

Bits Join(const Bits& a, const Bits& b, uint64_t unwritten) {
  return {0, unwritten, a.uncertain || b.uncertain, a.unwritten != 0 ? a.origin : b.origin};
}

// The result of an operation in which every bit depends on every bit of the operands.
Bits Mixed(const Bits& a, const Bits& b = {}) {
  return Join(a, b, (a.unwritten | b.unwritten) != 0 ? kAllBits : 0);
}

// In a sum, an unwritten bit affects only that bit and the higher ones.
Bits Carried(const Bits& a, const Bits& b) {
  const uint64_t either = a.unwritten | b.unwritten;
  return Join(a, b, either | -either);
}

// In AND and OR, an unwritten bit reaches the result only where the other operand's bit is
// `neutral`. An uncertain operand is assumed to mask every bit.
Bits Masked(const Bits& a, const Bits& b, uint64_t neutral) {
  const auto passes = [&](const Bits& mask) {
    return mask.unwritten | (mask.sure() & ~(mask.value ^ neutral));
  };
  return Join(a, b, (a.unwritten & passes(b)) | (b.unwritten & passes(a)));
}

Bits Multiplied(const Bits& a, const Bits& b) {
  const auto may_be_zero = [](const Bits& x) {
    return x.unwritten == 0 && (x.uncertain || x.value == 0);
  };
  return may_be_zero(a) || may_be_zero(b) ? Join(a, b, 0) : Carried(a, b);
}

uint64_t SignExtended(uint64_t bits, unsigned width) {
  return width < 64 && (bits >> (width - 1) & 1) != 0 ? bits | kAllBits << width : bits;
}

Bits Shifted(unsigned opcode, const Bits& a, const Bits& distance, unsigned width) {
  if (distance.unwritten != 0) return Mixed(a, distance);
  if (distance.uncertain) return Join(a, distance, 0);
  const uint64_t by = distance.value % std::min(width, 64U);
  if (opcode == llvm::Instruction::Shl) return Join(a, distance, a.unwritten << by);
  if (opcode == llvm::Instruction::LShr) return Join(a, distance, a.unwritten >> by);
  return Join(a, distance, static_cast<int64_t>(SignExtended(a.unwritten, width)) >> by);
}

Bits Compared(const llvm::ICmpInst& comparison, const Bits& a, const Bits& b) {
  const bool surely_differ = ((a.value ^ b.value) & a.sure() & b.sure()) != 0;
  return comparison.isEquality() && surely_differ ? Bits() : Mixed(a, b);
}

Bits Selected(const Bits& test, bool holds, const Bits& yes, const Bits& no) {
  if (test.uncertain && test.unwritten == 0) return Join(Join(yes, no, 0), test, 0);
  if (test.unwritten == 0) return holds ? yes : no;
  return Mixed(test, Join(yes, no, 0));
}

Bits ElementOfInstruction(const llvm::Instruction& instruction, Operands operands, size_t k) {
  const Bits a = BitsOf(operands[0], k);
  const Bits b = operands.size() > 1 ? BitsOf(operands[1], k) : Bits();
  const unsigned width = instruction.getOperand(0)->getType()->getScalarSizeInBits();
  switch (instruction.getOpcode()) {
    case llvm::Instruction::And:
      return Masked(a, b, kAllBits);
    case llvm::Instruction::Or:
      return Masked(a, b, 0);
    case llvm::Instruction::Xor:
    case llvm::Instruction::Trunc:
    case llvm::Instruction::ZExt:
      return Join(a, b, a.unwritten | b.unwritten);
    case llvm::Instruction::SExt:
      return Join(a, b, SignExtended(a.unwritten, width));
    case llvm::Instruction::Add:
    case llvm::Instruction::Sub:
      return Carried(a, b);
    case llvm::Instruction::Mul:
      return Multiplied(a, b);
    case llvm::Instruction::Shl:
    case llvm::Instruction::LShr:
    case llvm::Instruction::AShr:
      return Shifted(instruction.getOpcode(), a, b, width);
    case llvm::Instruction::ICmp:
      return Compared(llvm::cast<llvm::ICmpInst>(instruction), a, b);
    case llvm::Instruction::Select:
      return Selected(a, (a.value & 1) != 0, b, BitsOf(operands[2], k));
    default: {
      Bits all;
      for (const MarkedValue& operand : operands) all = Mixed(all, BitsOf(operand, k));
      return all;
    }
  }
}

Bits ElementOfShuffle(Operands operands, size_t k) {
  const Bits index = BitsOf(operands.back(), k);
  const size_t count = operands[0].value.num;
  const size_t place = index.value % (count * (operands.size() - 1));
  const Bits chosen = BitsOf(operands[place / count], place % count);
  return Selected(index, true, chosen, chosen);
}

Bits ElementOfCall(const std::string& name, Operands operands, size_t k, size_t count) {
  if (name == "shuffle" || name == "shuffle2") return ElementOfShuffle(operands, k);
  if (name == "select") {
    Bits test = BitsOf(operands[2], k);
    const uint64_t tested = count > 1 ? uint64_t{1} << (8 * operands[2].value.size - 1) : kAllBits;
    test.unwritten &= tested;
    return Selected(test, (test.value & tested) != 0, BitsOf(operands[1], k),
                    BitsOf(operands[0], k));
  }
  if (name == "bitselect") {
    const Bits mask = BitsOf(operands[2], k);
    const Bits no = Masked(BitsOf(operands[0], k), mask, 0);
    const Bits yes = Masked(BitsOf(operands[1], k), mask, kAllBits);
    return Join(no, yes, no.unwritten | yes.unwritten | mask.unwritten);
  }
  if (name == "cross" && k == 3) return {};
  const bool mixes_elements = count == 1 || name == "cross" || absl::EndsWith(name, "normalize");
  Bits all;
  for (const MarkedValue& operand : operands) {
    const size_t end = name == "cross" ? 3 : operand.value.num;
    for (size_t j = 0; mixes_elements && j < end; ++j) all = Mixed(all, BitsOf(operand, j));
    all = Mixed(all, BitsOf(operand, k));
  }
  return all;
}

void CopyMarks(const MarkedValue& from, size_t offset, size_t size, Marks& to, size_t to_offset) {
  for (size_t k = 0; k < size && to_offset + k < to.size(); ++k) {
    to[to_offset + k] = offset + k < from.marks.size() ? from.marks[offset + k] : Mark();
  }
}

size_t MemberOffset(const llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
  size_t offset = 0;
  for (const unsigned index : indices) {
    const auto* record = llvm::dyn_cast<llvm::StructType>(type);
    type = record != nullptr ? record->getElementType(index) : type->getArrayElementType();
    offset += record != nullptr ? oclgrind::getStructMemberOffset(record, index)
                                : size_t{index} * oclgrind::getTypeSize(type);
  }
  return offset;
}

// If the instruction only moves bytes, fills `result` and returns true.
bool PropagateMove(const llvm::Instruction& instruction, Operands operands, size_t size,
                   Marks& result) {
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    const size_t count = operands[0].value.num;
    for (size_t k = 0; k * size < result.size(); ++k) {
      const int place = shuffle->getMaskValue(k);
      if (place >= 0)
        CopyMarks(operands[place / count], place % count * size, size, result, k * size);
    }
  } else if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    const Mark index_mark = Blend(operands.back().marks);
    const size_t offset = BitsOf(operands.back(), 0).value * size;
    if (!index_mark.empty()) {
      std::ranges::fill(result, index_mark);
    } else if (operands.size() == 2) {
      CopyMarks(operands[0], offset, size, result, 0);
    } else {
      CopyMarks(operands[0], 0, result.size(), result, 0);
      CopyMarks(operands[1], 0, size, result, offset);
    }
  } else if (const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    const size_t offset = MemberOffset(extract->getOperand(0)->getType(), extract->getIndices());
    CopyMarks(operands[0], offset, result.size(), result, 0);
  } else if (const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    CopyMarks(operands[0], 0, result.size(), result, 0);
    CopyMarks(operands[1], 0, size_t{operands[1].value.size} * operands[1].value.num, result,
              MemberOffset(insert->getType(), insert->getIndices()));
  } else if (llvm::isa<llvm::BitCastInst, llvm::FreezeInst, llvm::UnaryOperator>(instruction)) {
    CopyMarks(operands[0], 0, result.size(), result, 0);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Marks Propagate(const InstructionInfo& info, Operands operands) {
  const llvm::Instruction& instruction = *info.instruction;
  const auto [size, count] = oclgrind::getValueSize(&instruction);
  Marks result(size_t{size} * count);
  if (PropagateMove(instruction, operands, size, result)) return result;
  result.clear();
  const unsigned width = instruction.getType()->getScalarSizeInBits();
  for (size_t k = 0; k < count; ++k) {
    Bits bits = info.callee.empty() ? ElementOfInstruction(instruction, operands, k)
                                    : ElementOfCall(info.callee, operands, k, count);
    if (width > 0 && width < 64) bits.unwritten &= ~(kAllBits << width);
    AppendMarks(bits, size, result);
  }
  return result;
}

Marks PropagateAtomic(const InstructionInfo& info, MarksView held, Operands operands,
                      size_t size_bytes) {
  const Bits old = BitsOf({{static_cast<unsigned>(size_bytes), 1, nullptr}, held}, 0);
  Bits given;
  for (const MarkedValue& operand : operands) given = Mixed(given, BitsOf(operand, 0));
  Bits left = Mixed(old, given);
  if (absl::EndsWith(info.callee, "_xchg")) {
    left = BitsOf(operands[0], 0);
  } else if (given.unwritten == 0 && absl::EndsWith(info.callee, "_and")) {
    left = Masked(old, BitsOf(operands[0], 0), kAllBits);
  } else if (given.unwritten == 0 && absl::EndsWith(info.callee, "_or")) {
    left = Masked(old, BitsOf(operands[0], 0), 0);
  }
  Marks result;
  AppendMarks(left, size_bytes, result);
  return result;
}

Marks Resize(MarksView marks, size_t count, size_t size_bytes) {
  if (marks.empty() || marks.size() == size_bytes) return {marks.begin(), marks.end()};
  const size_t from = marks.size() / count;
  Marks result;
  for (size_t k = 0; k < count; ++k) {
    result.insert(result.end(), size_bytes / count, Blend(marks.subspan(k * from, from)));
  }
  result.resize(size_bytes);
  return result;
}

}  // namespace hone::counter
