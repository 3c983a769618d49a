// For Hopper. Each block stays on its multiprocessor and computes one BM x 128 tile of y after
// another. The first warp group loads, and runs ahead into the next tile while the two teams store
// this one. The manifest picks BM so that the last round of tiles fills the GPU.
//
// BM    a tile's rows, or eight more than those of a low one
// BAND  rows of tiles that consecutive blocks walk down first, to share more of the cache

#include "ring.cuh"

constexpr int kTeams = 2, kCols = 64 * kTeams;
constexpr int kSharedBytes = 227 << 10;
constexpr int kLowHeight = BM > 8 ? BM - 8 : BM;
// A team's part of y leaves through a tray of its own, at the end of shared memory. It leaves in
// two halves, which may overlap, so that there is always room for four slices.
constexpr int kTrayRows = (BM + 8) / 16 * 8, kTrayBytes = kTrayRows * kRowBytes;
constexpr int kRingBytes = kSharedBytes - kTeams * kTrayBytes;

// Calls `visit` with the first row and column of each of this block's tiles, and with whether it is
// low. The first rows of tiles are low, as many as keep the last from overhanging y. Every other
// band runs backwards, so that it starts with the rows of w that are still in the cache.
template <typename Visit>
__device__ void for_each_tile(int m, int n, Visit visit) {
  const int rows = (m - 1) / BM + 1, cols = (n - 1) / kCols + 1;
  const int low_rows = min(rows - 1, (rows * BM - m) / 8);
  for (int turn = blockIdx.x; turn < rows * cols; turn += gridDim.x) {
    const int band = turn / (BAND * cols) * BAND, height = min(BAND, rows - band);
    const int within = turn - band * cols;
    const int across = band / BAND % 2 == 0 ? within / height : cols - 1 - within / height;
    const int down = band + within % height;
    visit(start_within(down * BM - 8 * min(down, low_rows), m), across * kCols, down < low_rows);
  }
}

// The team starts to store its 64 columns of a tile. `bias` is that of this lane's two columns.
template <int height>
__device__ void store(const Sums& sums, float2 bias, int team, const CUtensorMap& y, int row,
                      int col) {
  const unsigned tray = shared_address(memory) + kRingBytes + team * kTrayBytes;
  const int lane = threadIdx.x % 32, chunk = threadIdx.x / 32 % 4 * 2 + lane / 8 % 2;
  const unsigned place = tray + lane % 8 * kRowBytes + 16 * (chunk ^ lane % 8);
  const bool leads = threadIdx.x % 128 == 0;
#pragma unroll
  for (int half = 0; half < (height > kTrayRows ? 2 : 1); ++half) {
    const int first = half * (height - kTrayRows);
    if (leads) await_stores();
    sync_threads<128>(1 + team);
#pragma unroll
    for (int i = 0; i < kTrayRows; i += 8) {
      const float* four = &sums[(first + i) / 2];
      const unsigned upper = round_to_pair(finish(four[0], bias.x), finish(four[1], bias.x));
      const unsigned lower = round_to_pair(finish(four[2], bias.y), finish(four[3], bias.y));
      write_matrices_transposed(place + i * kRowBytes, {upper, lower});
    }
    show_to_engine();
    sync_threads<128>(1 + team);
    if (leads) store_box(tray, y, row + first, col);
  }
}

__global__ void __launch_bounds__(128 * (1 + kTeams), 1)
    persistent(const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap w,
               const bf16* bias, const __grid_constant__ CUtensorMap y, int m, int n, int k) {
  const int slices = (k - 1) / kDepth + 1, warp = warp_index();
  Ring<kTeams, kRingBytes> ring;
  if (threadIdx.x == 0) {
    prefetch_map(w);
    prefetch_map(x);
    ring.init();
  }
  __syncthreads();

  // The loaders hand their registers to the teams.
  if (warp < 4) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (warp != 0 || !is_elected()) return;
    for_each_tile(m, n, [&](int row, int col, bool) { ring.load(x, w, m, row, col, 0, slices); });
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const int team = warp / 4 - 1;
    if (threadIdx.x == 128) prefetch_map(y);
    Sums sums;
    for_each_tile(m, n, [&](int row, int col, bool is_low) {
      const int own_col = col + 16 * (warp - 4) + threadIdx.x % 32 / 4;
      const bf16 first = bias[min(own_col, n - 1)], second = bias[min(own_col + 8, n - 1)];
      if (is_low) {
        ring.multiply<kLowHeight>(team, slices, sums);
        store<kLowHeight>(sums, {first, second}, team, y, row, col + 64 * team);
      } else {
        ring.multiply<BM>(team, slices, sums);
        store<BM>(sums, {first, second}, team, y, row, col + 64 * team);
      }
    });
    await_stores();
  }
}
