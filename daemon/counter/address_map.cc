#include "daemon/counter/address_map.h"

#include <llvm/IR/Type.h>
#include <llvm/IR/Value.h>

#include "absl/strings/str_cat.h"
#include "core/workload/data/record.h"

namespace hone::counter {

LazyBuffer* AddressMap::BufferAt(const oclgrind::Memory& memory, size_t address) const {
  if (&memory != &global_) return nullptr;
  const auto found = buffers_.find(memory.extractBuffer(address));
  return found == buffers_.end() ? nullptr : found->second;
}

std::string AddressMap::DescribeObject(const oclgrind::Memory& memory, size_t address) const {
  if (const LazyBuffer* buffer = BufferAt(memory, address)) {
    const v1::BufferRole role = buffer->layout().role();
    const char* kind = role == v1::BUFFER_ROLE_SCRATCH ? "scratch `" : "output `";
    return absl::StrCat(role == v1::BUFFER_ROLE_PREPARED ? "prepared buffer `" : kind,
                        buffer->layout().name(), "`");
  }
  const bool local = memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  for (auto each = kernel_->values_begin(); local && each != kernel_->values_end(); ++each) {
    const llvm::Value* value = each->first;
    if (value->getType()->isPointerTy() &&
        value->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceLocal &&
        memory.extractBuffer(group_->getLocalMemoryAddress(value)) ==
            memory.extractBuffer(address)) {
      // A local variable is named "kernel.variable", and an argument just "argument".
      const auto [first, rest] = value->getName().split('.');
      return absl::StrCat("local memory `", (rest.empty() ? first : rest.split('.').first).str(),
                          "`");
    }
  }
  return absl::StrCat("a ", oclgrind::getAddressSpaceName(memory.getAddressSpace()), " variable");
}

std::string AddressMap::DescribeElement(const oclgrind::Memory& memory, size_t address) const {
  // An address just before a buffer's start looks like a huge offset into the previous buffer. So
  // attribute the address to the nearest start.
  const size_t half_range = memory.extractOffset(~size_t{0}) / 2 + 1;
  const size_t start = address + half_range - memory.extractOffset(address + half_range);
  const auto offset = static_cast<int64_t>(address - start);
  if (const LazyBuffer* buffer = BufferAt(memory, start)) {
    const v1::Buffer& layout = buffer->layout();
    const int64_t size_bytes =
        HoldsStructs(layout) ? ItemBytes(layout) : ElementOf(layout.type()).size_bytes;
    return absl::StrCat(layout.name(), "[", offset / size_bytes, "]");
  }
  return absl::StrCat("byte ", offset, " of ", DescribeObject(memory, start));
}

}  // namespace hone::counter
