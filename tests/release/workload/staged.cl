// One work-group sums each row, and a second launch adds the sums to the totals.
//
// WG  work-items in a group: one for each column

#include "cols.h"

__kernel void sum(__global const float* x, __global const int* weights, __global float* sums,
                  __local float* products) {
  const int col = get_local_id(0);
  products[col] = x[get_global_id(0)] * weights[col];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (col > 0) return;
  float sum = 0;
  for (int other = 0; other < COLS; ++other) sum += products[other];
  sums[get_group_id(0)] = sum;
}

__kernel void add(__global const float* sums, __global float* totals) {
  totals[get_global_id(0)] += sums[get_global_id(0)];
}
