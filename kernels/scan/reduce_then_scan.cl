// Each work-group adds up one tile, the tiles' sums are scanned, and each group then scans its tile
// from the sum of those before it. It reads the vector twice and writes it once.
//
// WG     work-items in a group
// QUADS  a work-item's runs of four floats

#include "group_scan.h"
#include "quads.h"

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void sum_tiles(
    __global const float* restrict x, __global float* restrict partial, long n) {
  __local float sums[2 * WG];
  const long first = get_group_id(0) * (WG * QUADS) + get_local_id(0);
  float4 mine = 0;
#pragma unroll
  for (int q = 0; q < QUADS; ++q) mine += load_quad(x, first + q * WG, n);
  float total;
  group_scan(scan_quad(mine).w, sums, &total);
  if (get_local_id(0) == 0) partial[get_group_id(0)] = total;
}

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void scan_tiles(
    __global const float* restrict x, __global const float* restrict partial,
    __global float* restrict y, long n) {
  // Memory is accessed with neighbouring work-items side by side, but each scans consecutive quads'
  // sums. They change hands here, with a spare float for each work-item against bank conflicts.
  __local float quad_sums[WG][QUADS + 1], sums[2 * WG];
  const int item = get_local_id(0);
  const long first = get_group_id(0) * (WG * QUADS) + item;
  float4 quads[QUADS];
#pragma unroll
  for (int q = 0; q < QUADS; ++q) quads[q] = load_quad(x, first + q * WG, n);
#pragma unroll
  for (int q = 0; q < QUADS; ++q) {
    quads[q] = scan_quad(quads[q]);
    quad_sums[(item + q * WG) / QUADS][item % QUADS] = quads[q].w;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  float mine = 0, total;
  for (int q = 0; q < QUADS; ++q) mine += quad_sums[item][q];
  float before = group_scan(mine, sums, &total) + partial[get_group_id(0)];
  for (int q = 0; q < QUADS; ++q) {
    const float own = quad_sums[item][q];
    quad_sums[item][q] = before;
    before += own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int q = 0; q < QUADS; ++q) {
    store_quad(y, first + q * WG, n, quads[q] + quad_sums[(item + q * WG) / QUADS][item % QUADS]);
  }
}
