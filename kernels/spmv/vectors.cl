// CSR as it is. Several work-items share each row, and add up their sums in local memory.
//
// WG     the work-group's size
// LANES  the work-items of a row

#include "update.h"

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void vectors(
    __global const int* restrict row_start, __global const int* restrict column,
    __global const float* restrict value, __global const float* restrict x,
    __global float* restrict y, float alpha, float beta, int rows) {
  const int own = get_local_id(0), lane = own % LANES;
  const size_t row = get_global_id(0) / LANES;
  float sum = 0.0f;
  if (row < rows) {
    const uint end = row_start[row + 1];
    for (uint k = row_start[row] + lane; k < end; k += LANES) sum += value[k] * x[column[k]];
  }
#if LANES > 1
  __local float sums[WG];
  sums[own] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane == 0) {
#pragma unroll
    for (int k = 1; k < LANES; ++k) sum += sums[own + k];
  }
#endif
  if (lane == 0 && row < rows) update(y, row, sum, alpha, beta);
}
