// A block normalizes one row, and adds up its squares in a tree.

#include <cuda_bf16.h>

__global__ void tree(const __nv_bfloat16* x, const __nv_bfloat16* weight, __nv_bfloat16* y,
                     float eps, int cols) {
  __shared__ float sums[256];
  const size_t start = size_t{blockIdx.x} * cols;
  float sum = 0;
  for (size_t col = threadIdx.x; col < cols; col += 256) {
    sum += float(x[start + col]) * float(x[start + col]);
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  const float scale = 1 / sqrtf(sums[0] / cols + eps);
  for (size_t col = threadIdx.x; col < cols; col += 256) {
    y[start + col] = float(x[start + col]) * scale * float(weight[col]);
  }
}
