#include "daemon/counter/contents.h"

#include "absl/strings/str_cat.h"
#include "daemon/counter/preparation.h"

namespace hone::counter {
namespace {

// For origins that are keyed by no address space.
constexpr int kVariableKey = -1;
constexpr int kOutputStoreKey = -2;

bool StartsUnwritten(const oclgrind::Memory& memory, const LazyBuffer* buffer) {
  if (buffer == nullptr) return memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  return buffer->layout().role() == v1::BUFFER_ROLE_OUT ||
         buffer->layout().role() == v1::BUFFER_ROLE_SCRATCH;
}

bool IsOutput(const LazyBuffer* buffer) {
  return buffer != nullptr && (buffer->layout().role() == v1::BUFFER_ROLE_OUT ||
                               buffer->layout().role() == v1::BUFFER_ROLE_INOUT);
}

}  // namespace

void Contents::BeginLaunch(Effects effects) {
  effects_ = std::move(effects);
  time_ += 2;
}

// Without communication, a skipped work-group that touched the same bytes would be a race anyway.
void Contents::NoteSkippedGroups() {
  if (!effects_.communicates) return;
  for (const std::string& name : effects_.replaced) doubts_[name].replaced = time_ + 1;
}

void Contents::EndLaunch(bool ran_all) {
  if (ran_all) return;
  const int until = effects_.communicates ? time_ + 1 : time_;
  for (const std::string& name : effects_.changed) doubts_[name].changed = until;
  for (const std::string& name : effects_.replaced) doubts_[name].replaced = until;
}

void Contents::BeginGroup(int item_count) {
  local_ = {};
  private_.clear();
  private_.resize(item_count);
  group_stores_.clear();
}

void Contents::AbandonGroup() {
  for (const auto& [address, size] : group_stores_) {
    const LazyBuffer* buffer = places_.BufferAt(places_.global(), address);
    if (buffer == nullptr || !effects_.replaced.contains(buffer->layout().name())) continue;
    for (size_t k = 0; k < size; ++k) global_.At(address + k).mark = {.guessed = true};
  }
}

Shadow& Contents::ShadowOf(const oclgrind::Memory& memory, int item) {
  if (memory.getAddressSpace() == oclgrind::AddrSpacePrivate) return private_[item];
  return memory.getAddressSpace() == oclgrind::AddrSpaceLocal ? local_ : global_;
}

Contents::Doubt Contents::DoubtOf(const LazyBuffer* buffer) const {
  const auto found = buffer == nullptr ? doubts_.end() : doubts_.find(buffer->layout().name());
  return found == doubts_.end() ? Doubt() : found->second;
}

Mark Contents::Current(const Shadow::Cell& cell, bool starts_unwritten, const Doubt& doubt) {
  Mark mark = cell.mark;
  if (cell.time == 0 && starts_unwritten) mark.unwritten = UINT8_MAX;
  if (mark.unwritten != 0 && cell.time < doubt.replaced) return {.guessed = true};
  mark.guessed = mark.guessed || cell.time < doubt.changed;
  return mark;
}

template <typename Make>
uint16_t Contents::OriginFor(const llvm::Instruction& instruction, int space, size_t number,
                             Make make) {
  const auto [entry, is_new] = origin_numbers_.try_emplace({&instruction, space, number}, 0);
  if (is_new && origins_.size() <= UINT16_MAX) {
    entry->second = static_cast<uint16_t>(origins_.size());
    origins_.push_back(make());
  }
  return entry->second;
}

Marks Contents::Load(const oclgrind::Memory& memory, int item, size_t address, size_t size,
                     const llvm::Instruction& by) {
  const LazyBuffer* buffer = places_.BufferAt(memory, address);
  const bool starts_unwritten = StartsUnwritten(memory, buffer);
  const Doubt doubt = DoubtOf(buffer);
  Shadow& shadow = ShadowOf(memory, item);
  Marks marks;
  for (size_t k = 0; k < size; ++k) {
    const Shadow::Cell cell = shadow.Get(address + k);
    Mark mark = Current(cell, starts_unwritten, doubt);
    if (mark.empty()) continue;
    if (mark.unwritten != 0 && cell.time == 0) {
      const auto space = static_cast<int>(memory.getAddressSpace());
      mark.origin = OriginFor(by, space, memory.extractBuffer(address), [&] {
        return Origin{absl::StrCat(places_.Name(memory, address), ", read at ", SourceLine(by),
                                   IsOutput(buffer) ? "; write that first, or make its role `inout`"
                                                    : "; write that first")};
      });
    }
    marks.resize(size);
    marks[k] = mark;
  }
  return marks;
}

Contents::Replaced Contents::Store(const oclgrind::Memory& memory, int item, size_t address,
                                   size_t size, MarksView marks, const llvm::Instruction& by) {
  Shadow& shadow = ShadowOf(memory, item);
  if (memory.getAddressSpace() == oclgrind::AddrSpacePrivate && marks.empty() && shadow.empty()) {
    return {};
  }
  const LazyBuffer* buffer = places_.BufferAt(memory, address);
  if (buffer != nullptr) group_stores_.emplace_back(address, size);
  const bool starts_unwritten = StartsUnwritten(memory, buffer);
  const Doubt doubt = DoubtOf(buffer);
  Replaced replaced;
  for (size_t k = 0; k < size; ++k) {
    Shadow::Cell& cell = shadow.At(address + k);
    replaced.all_stored = replaced.all_stored && (cell.time != 0 || !starts_unwritten);
    replaced.guessed = replaced.guessed || Current(cell, starts_unwritten, doubt).guessed;
    cell = {marks.empty() ? Mark() : marks[k], time_};
    uint16_t& origin = cell.mark.origin;
    if (cell.mark.unwritten != 0 && IsOutput(buffer) && origins_[origin].output_store != &by) {
      origin = OriginFor(by, kOutputStoreKey, origin,
                         [&] { return Origin{origins_[origin].text, &by}; });
    }
  }
  return replaced;
}

Mark Contents::UnwrittenVariable(const llvm::Instruction& marker) {
  return {.unwritten = UINT8_MAX,
          .origin = OriginFor(marker, kVariableKey, 0, [&] {
            return Origin{absl::StrCat("private variable `", MarkedVariable(marker),
                                       "`; give that a value first")};
          })};
}

std::string Contents::Describe(const Mark& mark) const {
  return "a value that nothing wrote: it comes from " + origins_[mark.origin].text;
}

std::optional<std::string> Contents::FindUnwrittenOutput() const {
  size_t first = SIZE_MAX;
  Mark found;
  global_.ForEach([&](size_t address, const Shadow::Cell& cell) {
    if (cell.mark.unwritten == 0 || address > first) return;
    const LazyBuffer* buffer = places_.BufferAt(places_.global(), address);
    if (!IsOutput(buffer) || Current(cell, false, DoubtOf(buffer)).unwritten == 0) return;
    first = address;
    found = cell.mark;
  });
  if (found.empty()) return std::nullopt;
  const llvm::Instruction* store = origins_[found.origin].output_store;
  return absl::StrCat(store == nullptr ? "" : SourceLine(*store) + ": ",
                      places_.Element(places_.global(), first), " gets ", Describe(found));
}

}  // namespace hone::counter
