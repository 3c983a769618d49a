// A ring of 64-deep slices of w and x in shared memory, which one thread has the copy engine fill
// while the teams multiply. Each stage has two signals: the engine ends a phase of `full` when a
// slice has come, and the warps end one of `empty` when they have all read it.

#pragma once

#include "hopper.cuh"
#include "wgmma.cuh"

constexpr int kDepth = 64, kRowBytes = 2 * kDepth;
constexpr int kTeamBytes = 64 * kRowBytes;
// The swizzle follows the address, so the slices start at a multiple of this. The signals lie
// before them.
constexpr int kSignalsBytes = 1024;

extern __shared__ __align__(kSignalsBytes) char memory[];

// The shuffle shows the compiler that all lanes agree, so it can use the warp's uniform registers.
__device__ inline int warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

// Where a tile that is due at this row starts. The engine is slow to fill rows past the end of x,
// so the last tile moves back, and computes some rows again with the same results. If x is shorter
// than a tile, so is its box, and the further rows' sums are garbage that is never stored.
__device__ inline int start_within(int row, int m) { return max(0, min(row, m - BM)); }

// One thread's place in a ring that fits in `most_bytes` with its signals.
template <int teams, int most_bytes>
class Ring {
 public:
  static constexpr int kSliceBytes = teams * kTeamBytes + BM * kRowBytes;
  static constexpr int kStages = (most_bytes - kSignalsBytes) / kSliceBytes;
  static_assert(kStages >= 2);

  // By one thread, before a barrier.
  __device__ void init() const {
    for (int stage = 0; stage < kStages; ++stage) {
      init_signal(full(stage), 1);
      init_signal(empty(stage), 4 * teams);
    }
    publish_signals();
  }

  // Loads these slices for the tile of y at (row, col).
  __device__ void load(const CUtensorMap& x, const CUtensorMap& w, int m, int row, int col,
                       int first, int count) {
    for (int s = first; s < first + count; ++s) {
      await_phase(empty(stage_), parity_ ^ 1);
      arrive_and_expect(full(stage_), teams * kTeamBytes + min(BM, m) * kRowBytes);
      load_box(slice(), w, col, s * kDepth, full(stage_));
      load_box(x_rows(), x, row, s * kDepth, full(stage_));
      advance();
    }
  }

  // Sets the team's sums to the product of the next `count` slices, of which there is at least one.
  // Only the first `height` of their rows of x count.
  template <int height>
  __device__ void multiply(int team, int count, Sums& sums) {
    for (int s = 0; s < count; ++s) {
      const auto w = describe(slice() + team * kTeamBytes), x = describe(x_rows());
      await_phase(full(stage_), parity_);
      begin_products();
#pragma unroll
      for (int step = 0; step < kDepth / 16; ++step) {
        start_product<height>(w + 2 * step, x + 2 * step, s > 0 || step > 0, sums);
      }
      end_products();
      await_products<1>();
      if (s > 0) release_last();
      advance();
    }
    await_products<0>();
    order_uses(sums);
    release_last();
  }

 private:
  __device__ unsigned full(int stage) const { return shared_address(memory) + 16 * stage; }
  __device__ unsigned empty(int stage) const { return full(stage) + 8; }
  __device__ unsigned slice() const {
    return shared_address(memory) + kSignalsBytes + stage_ * kSliceBytes;
  }
  __device__ unsigned x_rows() const { return slice() + teams * kTeamBytes; }

  __device__ void advance() {
    if (++stage_ < kStages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  __device__ void release_last() const {
    if (threadIdx.x % 32 == 0) arrive(empty((stage_ == 0 ? kStages : stage_) - 1));
  }

  int stage_ = 0;
  unsigned parity_ = 0;
};
