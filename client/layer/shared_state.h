// The memory that the supervisor (`hone record` or `hone run`) shares with the layer in each of the
// command's processes. It has no locks, so any process may die at any moment.

#ifndef HONE_CLIENT_LAYER_SHARED_STATE_H_
#define HONE_CLIENT_LAYER_SHARED_STATE_H_

#include <array>
#include <atomic>
#include <compare>
#include <cstdint>

namespace hone::layer {

enum class SessionMode : uint32_t { kRecord, kRun };

// Extents in up to three dimensions. Unused dimensions are 0.
using Extents = std::array<uint64_t, 3>;

struct Shape {
  uint32_t dimensions = 0;
  Extents global{};
  Extents local{};  // All 0 if the driver chooses the work-group size.

  bool leaves_local() const { return local[0] == 0; }
  double work_items() const {
    double product = 1;
    for (uint32_t d = 0; d < dimensions; ++d) product *= static_cast<double>(global[d]);
    return product;
  }
};

enum class SlotStage : uint32_t {
  kFree,       // The slot is unused, or the layer is still filling it in.
  kUndecided,  // The first launch waits for the supervisor to choose one of the next three.
  kCountOnly,  // Launches are counted, but not captured.
  kWatched,    // Launches are timed roughly, and capturing starts once the slot is hot.
  kCapturing,  // Launches are captured until one has good enough data, or a recording ends.
  kCaptured,   // The best capture is final, and its files are in the session's folder.
};

// How well a capture's data can tell a wrong kernel from a right one. Greater is better.
struct CaptureGrade {
  static constexpr uint8_t kMostVariety = 32;

  auto operator<=>(const CaptureGrade&) const = default;

  bool is_checkable = false;  // Whether a kernel that does nothing or writes zeros would fail.
  uint8_t variety = 0;        // How varied the buffers' values are, from 0 to kMostVariety.
};

// The best of a slot's captures so far.
struct alignas(8) BestCapture {
  uint32_t number = 0;  // 0 if there is no capture yet.
  CaptureGrade grade;
  uint16_t is_final = 0;  // 16 bits wide, since padding would break compare-and-exchange.
};

// The counters and the state of all launches of one kernel at one shape on one device model. Each
// kernel also has a slot with no dimensions, whose id is the kernel's. That slot counts the
// launches at shapes beyond kMostShapes.
struct alignas(64) LaunchSlot {
  std::atomic<uint64_t> id;  // 0 while the slot is free.
  std::atomic<SlotStage> stage;
  std::atomic<uint32_t> shape_count;  // Used only in the kernel's own slot.
  uint64_t kernel_id;
  Shape shape;
  std::atomic<int64_t> launch_count;
  std::atomic<int64_t> time_ns;       // Device time in a recording; otherwise a share of the waits.
  std::atomic<uint64_t> tuned_local;  // The packed work-group size to apply, or 0.
  std::atomic<int64_t> tuned_count;   // The launches to which a tuned size was applied.
  std::atomic<BestCapture> best_capture;
  std::atomic<int64_t> best_capture_bytes;  // The size of its buffers; 0 if it was refused.
  std::atomic<int64_t> next_capture;        // The launch_count at which the next capture is due.
  std::atomic<uint32_t> begun_count;        // Captures begun. They are numbered from 1.
  std::atomic<uint32_t> ended_count;      // Captures ended. They end in the order of their numbers.
  std::atomic<uint32_t> scheduled_count;  // The captures begun because next_capture was due.
  std::atomic<bool> has_ended_schedule;   // If so, a recording captures only for datasets.
  // The numbers of the captures that a recording keeps as possible datasets, and then zeros.
  std::array<std::atomic<uint32_t>, 6> datasets;
};

static_assert(std::atomic<BestCapture>::is_always_lock_free);

// Makes the slot's best capture final and moves it to kCaptured. Does nothing if it has no capture.
inline void FinishCapturing(LaunchSlot& slot) {
  BestCapture best = slot.best_capture;
  if (best.number == 0) return;
  while (!slot.best_capture.compare_exchange_weak(best, {best.number, best.grade, 1})) {
  }
  SlotStage expected = SlotStage::kCapturing;
  slot.stage.compare_exchange_strong(expected, SlotStage::kCaptured);
}

struct SharedState {
  static constexpr uint32_t kSlotCount = 8192;
  static constexpr uint32_t kMostShapes = 256;  // For each kernel.

  SessionMode mode;
  int64_t capture_limit_bytes;
  std::atomic<uint32_t> wake_count;  // Changes whenever the supervisor has work to do.
  std::atomic<uint32_t> process_count;
  std::array<std::atomic<int32_t>, 64> processes;  // The last processes to load the layer.
  std::atomic<int64_t> transfer_time_ns;
  std::atomic<int64_t> dataset_bytes;    // The size of all slots' datasets but their first.
  std::atomic<int64_t> untracked_count;  // Launches that found no free slot.
  std::array<LaunchSlot, kSlotCount> slots;
};

inline constexpr int kPackedBits = 21;
inline constexpr uint64_t kLargestPacked = (uint64_t{1} << kPackedBits) - 1;

// Packs a work-group size into one atomic word. No extent may exceed kLargestPacked.
inline uint64_t Pack(const Extents& local) {
  return local[0] | local[1] << kPackedBits | local[2] << 2 * kPackedBits;
}

inline Extents Unpack(uint64_t packed) {
  return {packed & kLargestPacked, packed >> kPackedBits & kLargestPacked,
          packed >> 2 * kPackedBits};
}

// Whether a slot has used the device enough to be worth capturing. Launches and work-items count as
// well as time, because a program may never wait.
inline bool IsHot(const LaunchSlot& slot) {
  constexpr int64_t kHotTimeNs = 50'000'000;
  constexpr double kHotWorkItems = 1 << 26;
  constexpr double kHotLaunches = 1000;
  const auto launches = static_cast<double>(slot.launch_count);
  return launches >= kHotLaunches || launches * slot.shape.work_items() >= kHotWorkItems ||
         slot.time_ns >= kHotTimeNs;
}

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SHARED_STATE_H_
