#ifndef HONE_DAEMON_COUNTER_RACE_DETECTOR_H_
#define HONE_DAEMON_COUNTER_RACE_DETECTOR_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "daemon/counter/instruction_info.h"

namespace hone::counter {

// Finds accesses by two work-items of one launch that nothing orders and whose order matters.
//
// Where it cannot tell, it acquits: any barrier orders both kinds of memory, an atomic after one
// access and one whose result is used before the other may be a lock or a flag, and a store that
// changes nothing harms nobody. It keeps only the latest accesses to each word. Work-groups must
// run one after another.
class RaceDetector {
 public:
  enum class AccessKind : uint8_t { kRead, kWrite, kAtomic };
  // What a write does to the value in memory. That is unknown if either value is a guess.
  enum class Change : uint8_t { kSome, kNone, kUnknown };

  struct MemoryAccess {
    const InstructionInfo* info = nullptr;
    int64_t time = 0;
    int32_t group = 0;  // By the order in which they ran.
    int32_t item = 0;
    AccessKind kind = AccessKind::kRead;
    uint8_t bytes = 0;      // Of the word, a bit for each.
    bool repeated = false;  // A write whose value another work-item has written again.
  };

  void BeginLaunch();
  void BeginGroup(int item_count, int wave_size);
  void Barrier() { barrier_time_ = ++time_; }
  void WaveBarrier(int wave) { wave_barrier_times_[wave] = ++time_; }

  // Records an access, and gives the earlier one that it races with.
  std::optional<MemoryAccess> Record(MemoryAccess access, bool local, size_t address, size_t size,
                               Change change);

  int group() const { return static_cast<int>(group_atomics_.size()) - 1; }

 private:
  struct WordHistory {
    MemoryAccess write;
    MemoryAccess atomic;
    std::array<MemoryAccess, 2> reads;  // By two work-items, so that one is not the next writer's.
  };

  // The times of the last atomic, and of the last whose result was used.
  struct AtomicTimes {
    int64_t any = 0;
    int64_t observing = 0;
  };

  bool Races(const MemoryAccess& earlier, const MemoryAccess& later) const;
  std::optional<MemoryAccess> Update(WordHistory& word, const MemoryAccess& access, Change change);

  std::unordered_map<size_t, WordHistory> global_words_;
  std::unordered_map<size_t, WordHistory> local_words_;
  int wave_size_ = 1;
  int64_t time_ = 0;
  int64_t barrier_time_ = 0;
  std::vector<int64_t> wave_barrier_times_;
  std::vector<AtomicTimes> item_atomics_;
  std::vector<AtomicTimes> group_atomics_;  // On global memory.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_RACE_DETECTOR_H_
