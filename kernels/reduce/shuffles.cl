// For NVIDIA GPUs. Each work-group sums one tile of x: its waves add up by exchanging registers,
// and one hardware atomic adds the tile's sum to the total.
//
// WG     work-items in a group
// LOADS  a work-item's 16-byte loads, all issued before it uses the first

#include "ptx.h"

inline float wave_sum(float mine) {
#pragma unroll
  for (int bits = 16; bits > 0; bits /= 2) mine += swap_with_lane(mine, bits);
  return mine;
}

__kernel void clear(__global float* total) { *total = 0; }

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void add_tiles(
    __global const float* restrict x, __global float* restrict total, long n) {
  __local float wave_sums[WG / 32];
  const int item = get_local_id(0);
  const long first = get_group_id(0) * (4 * WG * LOADS);
  float4 sums = 0;
  if (first + 4 * WG * LOADS <= n) {
#pragma unroll
    for (int k = 0; k < LOADS; ++k) sums += ((__global const float4*)(x + first))[item + k * WG];
  } else {
    for (long i = first + item; i < n; i += WG) sums.x += x[i];
  }
  float sum = wave_sum((sums.x + sums.y) + (sums.z + sums.w));
  if (item % 32 == 0) wave_sums[item / 32] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item >= 32) return;
  sum = wave_sum(item < WG / 32 ? wave_sums[item] : 0);
  if (item == 0) add_atomically(total, sum);
}
