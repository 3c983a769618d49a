// A block computes 64 x 64 elements of y in floats, and a thread 4 x 4 of them. Applications run
// this until a candidate has been checked, so it shares its operands through shared memory.

#include <cuda_bf16.h>

__global__ void tiles(const __nv_bfloat16* x, const __nv_bfloat16* w, const __nv_bfloat16* bias,
                      __nv_bfloat16* y, int m, int n, int k) {
  __shared__ float x_slice[64][33], w_slice[64][33];
  const int across = threadIdx.x % 16, down = threadIdx.x / 16;
  const size_t first_row = 64 * size_t{blockIdx.x}, first_col = 64 * size_t{blockIdx.y};

  float sums[4][4] = {};
  for (int start = 0; start < k; start += 32) {
    const int step = threadIdx.x % 32, p = start + step;
#pragma unroll
    for (int pass = 0; pass < 8; ++pass) {
      const int i = 8 * pass + threadIdx.x / 32;
      x_slice[i][step] = first_row + i < m && p < k ? float(x[(first_row + i) * k + p]) : 0;
      w_slice[i][step] = first_col + i < n && p < k ? float(w[(first_col + i) * k + p]) : 0;
    }
    __syncthreads();
    for (int s = 0; s < 32; ++s) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
          sums[i][j] += x_slice[down + 16 * i][s] * w_slice[across + 16 * j][s];
        }
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const size_t row = first_row + down + 16 * i, col = first_col + across + 16 * j;
      if (row < m && col < n) y[row * n + col] = sums[i][j] + float(bias[col]);
    }
  }
}
