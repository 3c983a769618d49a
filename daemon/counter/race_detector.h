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

enum class AccessKind : uint8_t { kRead, kWrite, kAtomic };

// Finds data races: conflicting accesses by two work-items of one launch that nothing orders.
//
// It errs on the side of reporting nothing. Any barrier orders both local and global memory. An
// atomic after the first access, with an atomic whose result is used before the second, may be a
// lock or a flag. A store that changes nothing is harmless. Only the latest accesses to each word
// are kept. Work-groups must run one after another.
class RaceDetector {
 public:
  // Whether a write changes the value in memory. That is unknown if either value is uncertain.
  enum class Change : uint8_t { kSome, kNone, kUnknown };

  struct MemoryAccess {
    const InstructionInfo* info = nullptr;
    int64_t time = 0;
    int32_t group = 0;  // Work-groups are numbered in the order in which they run.
    int32_t item = 0;
    AccessKind kind = AccessKind::kRead;
    uint8_t bytes = 0;      // A mask of the word's bytes that are accessed.
    bool repeated = false;  // Whether another work-item has since written the same value.
  };

  void BeginLaunch();
  void BeginGroup(int item_count, int wave_size);
  void Barrier() { barrier_time_ = ++time_; }
  void WaveBarrier(int wave) { wave_barrier_times_[wave] = ++time_; }

  // Records an access, and returns an earlier one that it races with, if any.
  std::optional<MemoryAccess> Record(MemoryAccess access, bool local, size_t address, size_t size,
                                     Change change);

  int group() const { return static_cast<int>(group_atomics_.size()) - 1; }

 private:
  struct WordHistory {
    MemoryAccess write;
    MemoryAccess atomic;
    // The latest reads by two work-items, so that at least one is not the next writer's own.
    std::array<MemoryAccess, 2> reads;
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
  std::vector<AtomicTimes> group_atomics_;  // Counts only atomics on global memory.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_RACE_DETECTOR_H_
