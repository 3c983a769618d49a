// What the strategies share: a row's pieces, and sums over the threads that hold it.

#pragma once

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;

// Neighbours in a row, which one instruction moves.
template <int width>
struct alignas(2 * width) Piece {
  __device__ float sum_of_squares() const {
    float sum = 0;
    for (const float value : values) sum += value * value;
    return sum;
  }

  __device__ Piece normalized(float scale, Piece weight) const {
    for (int i = 0; i < width; ++i) {
      weight.values[i] = float(values[i]) * scale * float(weight.values[i]);
    }
    return weight;
  }

  bf16 values[width];
};

// Gives each of a row's threads the sum over them all. They are a power of two: either part of a
// warp, or the whole block. A barrier must lie between two calls.
template <int threads>
__device__ float sum_over_row(float sum) {
  for (int distance = 1; distance < min(threads, 32); distance *= 2) {
    sum += __shfl_xor_sync(~0u, sum, distance);
  }
  if constexpr (threads > 32) {
    __shared__ float of_warps[threads / 32];
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = 0;
    for (const float part : of_warps) sum += part;
  }
  return sum;
}
