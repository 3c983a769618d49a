// For Hopper, when y has too few tiles to fill the GPU. The blocks of a cluster each sum a part of
// k for the same tile. Then each adds up some of its rows, straight from the others' shared memory,
// so there is no second launch and no scratch.
//
// BM     a tile's rows
// TEAMS  warp groups that multiply, each for 64 of a tile's columns; one more warp loads
// SPLIT  blocks in a cluster
// KIB    a block's shared memory, which sets the ring's length and the blocks on a multiprocessor

#include "ring.cuh"

constexpr int kCols = 64 * TEAMS, kSummers = 128 * TEAMS;
// A block's sums replace its ring. The padding spreads a warp's writes over all the banks.
constexpr int kPitch = kCols + 4;
static_assert(kSignalsBytes + 4 * BM * kPitch <= KIB << 10);

__device__ inline float* tile_sums() { return reinterpret_cast<float*>(memory + kSignalsBytes); }

__device__ inline void share_sums(const Sums& sums, int warp) {
  const int lane = threadIdx.x % 32;
  float* own = tile_sums() + 2 * (lane % 4) * kPitch + 16 * warp + lane / 4;
#pragma unroll
  for (int i = 0; i < BM / 2; ++i) own[(i / 4 * 8 + i % 2) * kPitch + i / 2 % 2 * 8] = sums[i];
}

// Each thread adds up the same four columns of several rows. It reads all before it adds any,
// since another block's memory is slow to answer.
__device__ inline void store_totals(bf16* y, uint2 bias, int rows, int n) {
  constexpr int kRowsApart = 8 * SPLIT, kRounds = (BM - 1) / kRowsApart + 1;
  const int col = threadIdx.x % (kCols / 4) * 4, first = 8 * blockIdx.x + threadIdx.x / (kCols / 4);
  constexpr int kAtOnce = (8 - 1) / SPLIT + 1;
#pragma unroll 1
  for (int round = 0; round < kRounds && first + round * kRowsApart < rows; round += kAtOnce) {
    float4 parts[kAtOnce][SPLIT];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int row = min(first + (round + i) * kRowsApart, rows - 1);
      const float* place = tile_sums() + row * kPitch + col;
#pragma unroll
      for (int rank = 0; rank < SPLIT; ++rank) {
        parts[i][rank] = SPLIT == 1 ? *reinterpret_cast<const float4*>(place)
                                    : read_from_block(shared_address(place), rank);
      }
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const bf16* added = reinterpret_cast<const bf16*>(&bias);
      float4 sum = {};
#pragma unroll
      for (const float4& part : parts[i]) {
        sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
      }
      const int row = first + (round + i) * kRowsApart;
      if (row >= rows) continue;
      *reinterpret_cast<uint2*>(y + size_t(row) * n + col) = {
          round_to_pair(finish(sum.x, added[0]), finish(sum.y, added[1])),
          round_to_pair(finish(sum.z, added[2]), finish(sum.w, added[3]))};
    }
  }
}

__global__ void __launch_bounds__(kSummers + 32)
    split_k(const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap w,
            const bf16* bias, bf16* y, int m, int n, int k) {
  const int row = start_within(blockIdx.y * BM, m), col = blockIdx.z * kCols, warp = warp_index();
  const int slices = (k - 1) / kDepth + 1, first = slices * blockIdx.x / SPLIT;
  const int count = slices * (blockIdx.x + 1) / SPLIT - first;
  Ring<TEAMS, KIB << 10> ring;
  if (threadIdx.x == kSummers) {
    prefetch_map(w);
    prefetch_map(x);
    ring.init();
  }
  __syncthreads();

  const int own_col = col + threadIdx.x % (kCols / 4) * 4;
  const bool stores = threadIdx.x < kSummers && own_col < n;
  const uint2 own_bias = stores ? *reinterpret_cast<const uint2*>(bias + own_col) : uint2{};
  if (warp < 4 * TEAMS) {
    Sums sums;
    ring.multiply<BM>(warp / 4, count, sums);
    sync_threads<kSummers>(1);
    share_sums(sums, warp);
  } else if (is_elected()) {
    ring.load(x, w, m, row, col, first, count);
  }
  __syncwarp();
  sync_cluster<SPLIT>();
  if (stores) store_totals(y + size_t(row) * n + col, own_bias, min(BM, m - row), n);
  if (SPLIT > 1) sync_cluster<SPLIT>();  // The others may still be reading this block's sums.
}
