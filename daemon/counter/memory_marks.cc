#include "daemon/counter/memory_marks.h"

#include "absl/strings/str_cat.h"
#include "core/workload/data/record.h"
#include "daemon/counter/ir_rewrites.h"

namespace hone::counter {
namespace {

// These stand in for the address space in the keys of origins that have none.
constexpr int kVariableKey = -1;
constexpr int kOutputStoreKey = -2;

bool StartsUnwritten(const oclgrind::Memory& memory, const LazyBuffer* buffer) {
  if (buffer == nullptr) return memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  return buffer->layout().role() != v1::BUFFER_ROLE_IN &&
         buffer->layout().role() != v1::BUFFER_ROLE_INOUT;
}

bool IsOutput(const LazyBuffer* buffer) {
  return buffer != nullptr && (buffer->layout().role() == v1::BUFFER_ROLE_OUT ||
                               buffer->layout().role() == v1::BUFFER_ROLE_INOUT);
}

}  // namespace

void MemoryMarks::BeginLaunch(LaunchEffects effects) {
  effects_ = std::move(effects);
  time_ += 2;
}

// Unless work-groups communicate, a skipped one that wrote the same bytes would be a race anyway.
void MemoryMarks::NoteSkippedGroups() {
  if (!effects_.communicates) return;
  for (const std::string& name : effects_.replaced) skipped_writes_[name].replaced = time_ + 1;
}

void MemoryMarks::EndLaunch(bool ran_all) {
  if (ran_all) return;
  const int until = effects_.communicates ? time_ + 1 : time_;
  for (const std::string& name : effects_.changed) skipped_writes_[name].changed = until;
  for (const std::string& name : effects_.replaced) skipped_writes_[name].replaced = until;
}

void MemoryMarks::BeginGroup(int item_count) {
  local_ = {};
  private_.clear();
  private_.resize(item_count);
  group_stores_.clear();
}

void MemoryMarks::AbandonGroup() {
  for (const auto& [address, size] : group_stores_) {
    const LazyBuffer* buffer = addresses_.BufferAt(addresses_.global(), address);
    if (buffer == nullptr || !effects_.replaced.contains(buffer->layout().name())) continue;
    for (size_t k = 0; k < size; ++k) global_.At(address + k).mark = {.uncertain = true};
  }
}

ShadowMemory& MemoryMarks::ShadowOf(const oclgrind::Memory& memory, int item) {
  if (memory.getAddressSpace() == oclgrind::AddrSpacePrivate) return private_[item];
  return memory.getAddressSpace() == oclgrind::AddrSpaceLocal ? local_ : global_;
}

MemoryMarks::SkippedWrites MemoryMarks::SkippedWritesOf(const LazyBuffer* buffer) const {
  const auto found =
      buffer == nullptr ? skipped_writes_.end() : skipped_writes_.find(buffer->layout().name());
  return found == skipped_writes_.end() ? SkippedWrites() : found->second;
}

Mark MemoryMarks::CurrentMark(const ShadowMemory::Cell& cell, bool starts_unwritten,
                              const SkippedWrites& skipped) {
  Mark mark = cell.mark;
  if (cell.time == 0 && starts_unwritten) mark.unwritten = UINT8_MAX;
  if (mark.unwritten != 0 && cell.time < skipped.replaced) return {.uncertain = true};
  mark.uncertain = mark.uncertain || cell.time < skipped.changed;
  return mark;
}

template <typename Make>
uint16_t MemoryMarks::OriginFor(const llvm::Instruction& instruction, int space, size_t number,
                                Make make) {
  const auto [entry, is_new] = origin_numbers_.try_emplace({&instruction, space, number}, 0);
  if (is_new && origins_.size() <= UINT16_MAX) {
    entry->second = static_cast<uint16_t>(origins_.size());
    origins_.push_back(make());
  }
  return entry->second;
}

Marks MemoryMarks::Load(const oclgrind::Memory& memory, int item, size_t address, size_t size,
                        const llvm::Instruction& instruction) {
  const LazyBuffer* buffer = addresses_.BufferAt(memory, address);
  const bool starts_unwritten = StartsUnwritten(memory, buffer);
  const SkippedWrites skipped = SkippedWritesOf(buffer);
  ShadowMemory& shadow = ShadowOf(memory, item);
  Marks marks;
  for (size_t k = 0; k < size; ++k) {
    const ShadowMemory::Cell cell = shadow.Get(address + k);
    Mark mark = CurrentMark(cell, starts_unwritten, skipped);
    if (mark.empty()) continue;
    if (mark.unwritten != 0 && cell.time == 0) {
      const auto space = static_cast<int>(memory.getAddressSpace());
      mark.origin = OriginFor(instruction, space, memory.extractBuffer(address), [&] {
        return Origin{absl::StrCat(addresses_.DescribeObject(memory, address), ", read at ",
                                   SourceLine(instruction),
                                   IsOutput(buffer) ? "; write that first, or make its role `inout`"
                                                    : "; write that first")};
      });
    }
    marks.resize(size);
    marks[k] = mark;
  }
  return marks;
}

MemoryMarks::Replaced MemoryMarks::Store(const oclgrind::Memory& memory, int item, size_t address,
                                         size_t size, MarksView marks,
                                         const llvm::Instruction& instruction) {
  ShadowMemory& shadow = ShadowOf(memory, item);
  if (memory.getAddressSpace() == oclgrind::AddrSpacePrivate && marks.empty() && shadow.empty()) {
    return {};
  }
  const LazyBuffer* buffer = addresses_.BufferAt(memory, address);
  if (buffer != nullptr) group_stores_.emplace_back(address, size);
  const bool starts_unwritten = StartsUnwritten(memory, buffer);
  const SkippedWrites skipped = SkippedWritesOf(buffer);
  Replaced replaced;
  for (size_t k = 0; k < size; ++k) {
    ShadowMemory::Cell& cell = shadow.At(address + k);
    replaced.all_stored = replaced.all_stored && (cell.time != 0 || !starts_unwritten);
    replaced.uncertain =
        replaced.uncertain || CurrentMark(cell, starts_unwritten, skipped).uncertain;
    cell = {marks.empty() ? Mark() : marks[k], time_};
    uint16_t& origin = cell.mark.origin;
    if (cell.mark.unwritten != 0 && IsOutput(buffer) &&
        origins_[origin].output_store != &instruction) {
      origin = OriginFor(instruction, kOutputStoreKey, origin,
                         [&] { return Origin{origins_[origin].text, &instruction}; });
    }
  }
  return replaced;
}

Mark MemoryMarks::UnwrittenVariable(const llvm::Instruction& marker) {
  return {.unwritten = UINT8_MAX,
          .origin = OriginFor(marker, kVariableKey, 0, [&] {
            return Origin{absl::StrCat("private variable `", MarkedVariable(marker),
                                       "`; give that a value first")};
          })};
}

std::string MemoryMarks::Describe(const Mark& mark) const {
  return "a value that nothing wrote: it comes from " + origins_[mark.origin].text;
}

std::optional<std::string> MemoryMarks::FindUnwrittenOutput() const {
  size_t first = SIZE_MAX;
  Mark found;
  global_.ForEach([&](size_t address, const ShadowMemory::Cell& cell) {
    if (cell.mark.unwritten == 0 || address > first) return;
    const LazyBuffer* buffer = addresses_.BufferAt(addresses_.global(), address);
    if (!IsOutput(buffer) || CurrentMark(cell, false, SkippedWritesOf(buffer)).unwritten == 0)
      return;
    const auto offset = static_cast<int64_t>(addresses_.global().extractOffset(address));
    if (buffer->layout().has_record() && IsPadding(buffer->layout().record(), offset)) return;
    first = address;
    found = cell.mark;
  });
  if (found.empty()) return std::nullopt;
  const llvm::Instruction* store = origins_[found.origin].output_store;
  return absl::StrCat(store == nullptr ? "" : SourceLine(*store) + ": ",
                      addresses_.DescribeElement(addresses_.global(), first), " gets ",
                      Describe(found));
}

}  // namespace hone::counter
