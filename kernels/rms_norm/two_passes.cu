// For rows of any length. A block reads its row once for the squares, and again, mostly from the
// cache, to scale it.
//
// WIDTH    elements in a piece: the most that divides the row
// THREADS  threads in a block

#include "row.cuh"

__global__ void __launch_bounds__(THREADS)
    two_passes(const Piece<WIDTH>* __restrict__ x, const Piece<WIDTH>* __restrict__ weight,
               Piece<WIDTH>* __restrict__ y, float eps, int cols) {
  const unsigned pieces = cols / WIDTH;
  const size_t start = size_t{blockIdx.x} * pieces;
  float sum = 0;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < pieces; i += THREADS) {
    const Piece<WIDTH> piece = x[start + i];
    sum += piece.sum_of_squares();
  }
  const float scale = rsqrtf(sum_over_row<THREADS>(sum) / cols + eps);
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < pieces; i += THREADS) {
    const Piece<WIDTH> piece = x[start + i];
    y[start + i] = piece.normalized(scale, weight[i]);
  }
}
