// The memory that `hone` shares with the layer in each of a command's processes.
//
// It takes no locks, so any of them may die at any moment, and the counts outlive the program.

#ifndef HONE_CLIENT_LAYER_SHARED_STATE_H_
#define HONE_CLIENT_LAYER_SHARED_STATE_H_

#include <array>
#include <atomic>
#include <compare>
#include <cstdint>

namespace hone::layer {

enum class Mode : uint32_t { kRecord, kRun };

// Extents in up to three dimensions, and 0 in the rest.
using Extents = std::array<uint64_t, 3>;

struct Shape {
  uint32_t dimensions = 0;
  Extents global{};
  Extents local{};  // All 0 where it is left to the driver.

  bool leaves_local() const { return local[0] == 0; }
  double work_items() const {
    double product = 1;
    for (uint32_t d = 0; d < dimensions; ++d) product *= static_cast<double>(global[d]);
    return product;
  }
};

enum class SlotStage : uint32_t {
  kFree,      // Or being filled in.
  kUndecided,       // The launch waits, briefly, for `hone` to choose one of the next three.
  kCountOnly,   // Nothing more is to be done.
  kWatched,   // The layer times its launches roughly, and moves on if it is hot.
  kCapturing,    // Launches are captured, until one has data that is good enough.
  kCaptured,  // The kept capture is in the folder, and no other will take its place.
};

// How well a capture's data could tell a wrong kernel from a right one. The greater is the better.
struct CaptureGrade {
  static constexpr uint8_t kMostVariety = 32;

  auto operator<=>(const CaptureGrade&) const = default;

  bool is_checkable = false;  // Whether a kernel that does nothing, or writes zeros, would fail.
  uint8_t variety = 0;     // Of its buffers' values, on average.
};

// The best of a site's captures so far.
struct alignas(8) BestCapture {
  uint32_t number = 0;  // 0 if there is none.
  CaptureGrade grade;
  uint16_t is_final = 0;  // As wide as leaves no padding.
};

// A kernel, as built for one device model, at one shape. Each kernel also has a site without
// dimensions, whose id is the kernel's, and which counts the launches at shapes past the limit.
struct alignas(64) LaunchSlot {
  std::atomic<uint64_t> id;  // 0 while it is free.
  std::atomic<SlotStage> stage;
  std::atomic<uint32_t> shape_count;  // Of the kernel's own site.
  uint64_t kernel_id;
  Shape shape;
  std::atomic<int64_t> launch_count;
  std::atomic<int64_t> time_ns;      // The device's in a recording, or else its share of the waits.
  std::atomic<uint64_t> tuned_local;      // The packed local size to apply, or 0.
  std::atomic<int64_t> tuned_count;  // The launches that had one applied.
  std::atomic<BestCapture> best_capture;
  std::atomic<int64_t> best_capture_bytes;    // Of its buffers. 0 for a refusal.
  std::atomic<int64_t> next_capture;  // The launch_count from which another may begin.
  std::atomic<uint32_t> begun_count;  // Of captures, which take their numbers from it.
  std::atomic<uint32_t> ended_count;  // They are saved and graded in that order.
};

static_assert(std::atomic<BestCapture>::is_always_lock_free);

// Ends a wanted site's captures, if one is kept.
inline void FinishCapturing(LaunchSlot& slot) {
  BestCapture best = slot.best_capture;
  if (best.number == 0) return;
  while (!slot.best_capture.compare_exchange_weak(best, {best.number, best.grade, 1})) {
  }
  SlotStage wanted = SlotStage::kCapturing;
  slot.stage.compare_exchange_strong(wanted, SlotStage::kCaptured);
}

struct SharedState {
  static constexpr uint32_t kSlotCount = 8192;
  static constexpr uint32_t kMostShapes = 256;  // For each kernel.

  Mode mode;
  int64_t capture_limit_bytes;
  std::atomic<uint32_t> wake_count;  // Changes whenever `hone` has something to do.
  std::atomic<uint32_t> process_count;
  std::array<std::atomic<int32_t>, 64> processes;  // The latest to load the layer.
  std::atomic<int64_t> transfer_time_ns;
  std::atomic<int64_t> untracked_count;  // Launches that found no free site.
  std::array<LaunchSlot, kSlotCount> slots;
};

inline constexpr int kPackedBits = 21;
inline constexpr uint64_t kLargestPacked = (uint64_t{1} << kPackedBits) - 1;

// Requires extents of at most kLargestPacked.
inline uint64_t Pack(const Extents& local) {
  return local[0] | local[1] << kPackedBits | local[2] << 2 * kPackedBits;
}

inline Extents Unpack(uint64_t packed) {
  return {packed & kLargestPacked, packed >> kPackedBits & kLargestPacked,
          packed >> 2 * kPackedBits};
}

// Whether a watched site has had so much of the device that tuning could repay a capture. A program
// may never wait, so sheer work counts too.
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
