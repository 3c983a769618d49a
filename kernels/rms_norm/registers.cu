// A row's threads keep it in their registers, so x is read once. Short rows share a block. On
// Hopper a long row can be spread over a cluster, whose blocks read each other's sums.
//
// THREADS  a row's threads in a block
// PIECES   pieces of eight elements that a thread holds
// CLUSTER  blocks for a row

#include "row.cuh"

#ifndef CLUSTER
#define CLUSTER 1
#endif

constexpr int kRows = THREADS > 32 ? 1 : 128 / THREADS;  // In a block.

__device__ inline float sum_over_cluster(float sum) {
#if CLUSTER > 1
  __shared__ float of_block;
  if (threadIdx.x == 0) of_block = sum;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  sum = 0;
  for (int rank = 0; rank < CLUSTER; ++rank) {
    sum += *static_cast<const float*>(__cluster_map_shared_rank(&of_block, rank));
  }
  // No block may end while another reads its sum.
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
  return sum;
}

__global__ void __launch_bounds__(THREADS * kRows)
    registers(const Piece<8>* __restrict__ x, const Piece<8>* __restrict__ weight,
              Piece<8>* __restrict__ y, float eps, int rows, int cols) {
  const size_t row = size_t{blockIdx.x} / CLUSTER * kRows + threadIdx.x / THREADS;
  const size_t start = row * (cols / 8);
  const int pieces = row < rows ? cols / 8 : 0;
  const int first = blockIdx.x % CLUSTER * THREADS * PIECES + threadIdx.x % THREADS;

  Piece<8> held[PIECES];
#pragma unroll
  for (int p = 0; p < PIECES; ++p) {
    const int i = first + p * THREADS;
    held[p] = i < pieces ? x[start + i] : Piece<8>{};
  }
  float sum = 0;
#pragma unroll
  for (const Piece<8>& piece : held) sum += piece.sum_of_squares();
  const float scale = rsqrtf(sum_over_cluster(sum_over_row<THREADS>(sum)) / cols + eps);
#pragma unroll
  for (int p = 0; p < PIECES; ++p) {
    const int i = first + p * THREADS;
    if (i < pieces) y[start + i] = held[p].normalized(scale, weight[i]);
  }
}
