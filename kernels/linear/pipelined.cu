// For any GPU since Ampere, at any sizes. A block computes a BM x BN tile of y from a ring of
// 64-deep slices in shared memory, which asynchronous copies refill. Each warp multiplies its part
// with `mma.sync`.
//
// BM, BN   a block's rows and columns of y
// WM, WN   a warp's rows and columns of y
// STAGES   slices in the ring
// ALIGNED  whether k is a multiple of 8, so that the rows of x and w consist of whole chunks

#include "ampere.cuh"

constexpr int kThreads = 32 * (BM / WM) * (BN / WN);
constexpr int kDepth = 64, kRowBytes = 2 * kDepth;
constexpr int kSliceBytes = (BM + BN) * kRowBytes;  // The rows of x, and then those of w.

extern __shared__ __align__(128) char ring[];

// Each row's chunks are permuted, so that the same chunk of eight rows covers all the banks.
__device__ inline int place_of(int row, int chunk) {
  return row * kRowBytes + 16 * (chunk ^ row % 8);
}

// Starts to copy `count` rows of a matrix from column `start` on, with zeros past its edges.
template <int count>
__device__ void copy_rows(char* to, const bf16* matrix, int first_row, int rows, int start, int k) {
  static_assert(8 * count % kThreads == 0, "the chunks must divide evenly among the threads");
#pragma unroll
  for (int pass = 0; pass < 8 * count / kThreads; ++pass) {
    const int row = pass * (kThreads / 8) + threadIdx.x / 8, chunk = threadIdx.x % 8;
    const int left = first_row + row < rows ? k - start - 8 * chunk : 0;
    const bf16* from = matrix + (left > 0 ? size_t(first_row + row) * k + start + 8 * chunk : 0);
    bf16* place = reinterpret_cast<bf16*>(to + place_of(row, chunk));
    if constexpr (ALIGNED) {
      copy_chunk(shared_address(place), from, left > 0);
    } else {
      for (int i = 0; i < 8; ++i) place[i] = i < left ? from[i] : bf16(0.f);
    }
  }
}

__device__ inline void multiply_slice(unsigned slice, int warp_row, int warp_col,
                                      float (&sums)[WM / 16][WN / 8][4]) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int step = 0; step < kDepth / 16; ++step) {
    const int chunk = 2 * step + lane / 16;
    uint4 a[WM / 16];
#pragma unroll
    for (int i = 0; i < WM / 16; ++i) {
      a[i] = read_matrices(slice + place_of(warp_row + 16 * i + lane % 16, chunk));
    }
#pragma unroll
    for (int j = 0; j < WN / 16; ++j) {
      const uint4 b = read_matrices(slice + place_of(BM + warp_col + 16 * j + lane % 16, chunk));
#pragma unroll
      for (int i = 0; i < WM / 16; ++i) {
        multiply_add(a[i], {b.x, b.z}, sums[i][2 * j]);
        multiply_add(a[i], {b.y, b.w}, sums[i][2 * j + 1]);
      }
    }
  }
}

// Stores two neighbours of a row, of which the second may be past its end.
__device__ inline void store_pair(bf16* row, const bf16* bias, int col, int n, const float* sums) {
  const float first = finish(sums[0], bias[col]);
  const float second = finish(sums[1], bias[min(col + 1, n - 1)]);
  if (n % 2 == 0) {
    *reinterpret_cast<unsigned*>(row + col) = round_to_pair(first, second);
  } else {
    row[col] = first;
    if (col + 1 < n) row[col + 1] = second;
  }
}

__global__ void __launch_bounds__(kThreads)
    pipelined(const bf16* x, const bf16* w, const bf16* bias, bf16* y, int m, int n, int k) {
  const int first_row = blockIdx.x * BM, first_col = blockIdx.y * BN;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int warp_row = warp / (BN / WN) * WM, warp_col = warp % (BN / WN) * WN;
  const int slices = (k - 1) / kDepth + 1;

  const auto copy_slice = [&](int s) {
    char* slice = ring + s % STAGES * kSliceBytes;
    if (s < slices) {
      copy_rows<BM>(slice, x, first_row, m, s * kDepth, k);
      copy_rows<BN>(slice + BM * kRowBytes, w, first_col, n, s * kDepth, k);
    }
    end_copies();
  };

  float sums[WM / 16][WN / 8][4] = {};
#pragma unroll 1
  for (int s = 0; s < STAGES - 1; ++s) copy_slice(s);
  for (int s = 0; s < slices; ++s) {
    await_copies<STAGES - 2>();
    __syncthreads();  // Slice s has come, and the one before it is free.
    copy_slice(s + STAGES - 1);
    multiply_slice(shared_address(ring) + s % STAGES * kSliceBytes, warp_row, warp_col, sums);
  }

#pragma unroll
  for (int i = 0; i < WM / 8; ++i) {
#pragma unroll
    for (int j = 0; j < WN / 8; ++j) {
      const int row = first_row + warp_row + 8 * i + lane / 4;
      const int col = first_col + warp_col + 8 * j + 2 * (lane % 4);
      if (row >= m || col >= n) continue;
      store_pair(y + size_t(row) * n, bias, col, n, &sums[i / 2][j][i % 2 * 2]);
    }
  }
}
