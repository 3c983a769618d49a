// For up to 16 rows, where the time goes to reading w once. `pack` stores w in the order in which
// the warps read it, straight into the operands of `mma.sync`. A block computes 16 * TILES columns
// of y, and its warps take turns at steps of 32 along k.
//
// TILES  tiles of 16 columns in a block, which share their reads of x
// WARPS  warps in a block
// AHEAD  steps that a warp reads before it multiplies

#include "ampere.cuh"

// A step of a block has two runs of 32 chunks for each tile. In a run, lane l has chunk l % 4 of
// row l / 4. That is not the order of k that `mma.sync` expects, but x is read in the same.
constexpr int kRuns = 2 * TILES, kCols = 8 * kRuns;
constexpr int kOctets = 2;  // One instruction takes eight rows of x.

__device__ inline uint4 chunk_of(const bf16* matrix, int row, int rows, int step, int k) {
  const int col = 32 * step + 8 * (threadIdx.x % 4);
  if (row >= rows || col >= k) return {};
  return __ldg(reinterpret_cast<const uint4*>(matrix + size_t(row) * k + col));
}

__global__ void pack(const bf16* w, uint4* packed, int n, int k) {
  const int steps = (k - 1) / 32 + 1, row = blockIdx.x * kCols + threadIdx.x / 4;
  for (int step = blockIdx.y; step < steps; step += gridDim.y) {
    packed[(size_t(blockIdx.x) * steps + step) * 32 * kRuns + threadIdx.x] =
        chunk_of(w, row, n, step, k);
  }
}

__global__ void __launch_bounds__(32 * WARPS, 1)
    streaming(const bf16* x, const uint4* packed, const bf16* bias, bf16* y, int m, int n, int k) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, steps = (k - 1) / 32 + 1;
  const uint4* own = packed + size_t(blockIdx.x) * steps * 32 * kRuns + lane;
  const int col = blockIdx.x * kCols + threadIdx.x % kCols;
  const bf16 own_bias = bias[min(col, n - 1)];

  float sums[TILES][kOctets][4] = {};
  for (int first = warp * AHEAD; first < steps; first += WARPS * AHEAD) {
    uint4 a[AHEAD][kRuns], b[AHEAD][kOctets];
#pragma unroll
    for (int s = 0; s < AHEAD; ++s) {
      const int step = first + s;
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        a[s][run] = step < steps ? read_once(own + 32 * (size_t(step) * kRuns + run)) : uint4{};
      }
#pragma unroll
      for (int j = 0; j < kOctets; ++j) b[s][j] = chunk_of(x, 8 * j + lane / 4, m, step, k);
    }
#pragma unroll
    for (int s = 0; s < AHEAD; ++s) {
#pragma unroll
      for (int t = 0; t < TILES * kOctets; ++t) {
        const int i = t / kOctets, j = t % kOctets;
        const uint4 top = a[s][2 * i], bottom = a[s][2 * i + 1];
        multiply_add({top.x, bottom.x, top.y, bottom.y}, {b[s][j].x, b[s][j].y}, sums[i][j]);
        multiply_add({top.z, bottom.z, top.w, bottom.w}, {b[s][j].z, b[s][j].w}, sums[i][j]);
      }
    }
  }

  __shared__ float parts[WARPS][8 * kOctets][kCols + 4];
#pragma unroll
  for (int t = 0; t < TILES * kOctets * 4; ++t) {
    const int i = t / 4 / kOctets, j = t / 4 % kOctets, e = t % 4;
    parts[warp][8 * j + 2 * (lane % 4) + e % 2][16 * i + 8 * (e / 2) + lane / 4] = sums[i][j][e];
  }
  __syncthreads();
  for (int row = threadIdx.x / kCols; row < m && col < n; row += 32 * WARPS / kCols) {
    float sum = 0;
#pragma unroll
    for (const auto& part : parts) sum += part[row][threadIdx.x % kCols];
    y[size_t(row) * n + col] = finish(sum, own_bias);
  }
}
