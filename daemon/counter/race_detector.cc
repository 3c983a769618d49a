#include "daemon/counter/race_detector.h"

#include <llvm/IR/Instruction.h>

#include <algorithm>

namespace hone::counter {

void RaceDetector::BeginLaunch() {
  global_words_.clear();
  group_atomics_.clear();
}

void RaceDetector::BeginGroup(int item_count, int wave_size) {
  local_words_.clear();
  wave_size_ = wave_size;
  wave_barrier_times_.assign(item_count / wave_size + 1, 0);
  item_atomics_.assign(item_count, {});
  group_atomics_.emplace_back();
}

bool RaceDetector::Races(const MemoryAccess& earlier, const MemoryAccess& later) const {
  if ((earlier.bytes & later.bytes) == 0) return false;
  if (earlier.group != later.group) {
    return group_atomics_[earlier.group].any <= earlier.time ||
           group_atomics_.back().observing == 0;
  }
  if (earlier.item == later.item || earlier.time < barrier_time_) return false;
  const int wave = later.item / wave_size_;
  if (earlier.item / wave_size_ == wave && earlier.time < wave_barrier_times_[wave]) return false;
  return std::min(item_atomics_[earlier.item].any, item_atomics_[later.item].observing) <=
         earlier.time;
}

std::optional<RaceDetector::MemoryAccess> RaceDetector::Update(WordHistory& word,
                                                               const MemoryAccess& access,
                                                               Change change) {
  if (change == Change::kNone || (change == Change::kUnknown && Races(word.write, access))) {
    if (Races(word.write, access)) word.write.repeated = true;
    return std::nullopt;
  }
  const bool reads = access.kind == AccessKind::kRead;
  if (Races(word.write, access) && !(reads && word.write.repeated)) return word.write;
  if (access.kind != AccessKind::kAtomic && Races(word.atomic, access)) return word.atomic;
  if (reads) {
    if (word.reads[0].item != access.item || word.reads[0].group != access.group) {
      word.reads[1] = word.reads[0];
    }
    word.reads[0] = access;
    return std::nullopt;
  }
  for (const MemoryAccess& read : word.reads) {
    if (Races(read, access)) return read;
  }
  (access.kind == AccessKind::kAtomic ? word.atomic : word.write) = access;
  return std::nullopt;
}

std::optional<RaceDetector::MemoryAccess> RaceDetector::Record(MemoryAccess access, bool local,
                                                               size_t address, size_t size,
                                                               Change change) {
  access.time = ++time_;
  access.group = group();
  for (size_t start = address & ~size_t{3}; start < address + size; start += 4) {
    const size_t first = std::max(start, address) - start;
    const size_t end = std::min(start + 4, address + size) - start;
    access.bytes = static_cast<uint8_t>((1 << end) - (1 << first));
    WordHistory& word = (local ? local_words_ : global_words_)[start / 4];
    if (std::optional<MemoryAccess> earlier = Update(word, access, change)) return earlier;
  }
  if (access.kind == AccessKind::kAtomic) {
    const auto note = [&](AtomicTimes& atomics) {
      atomics.any = time_;
      if (!access.info->instruction->use_empty()) atomics.observing = time_;
    };
    note(item_atomics_[access.item]);
    if (!local) note(group_atomics_.back());
  }
  return std::nullopt;
}

}  // namespace hone::counter
