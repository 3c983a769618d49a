// For NVIDIA GPUs: one pass. Each work-group scans a tile in registers and publishes its sum, then
// adds up the earlier tiles' sums until it meets one that already covers all before it. Tiles go to
// groups in the order that they start, and a started group keeps running, so every wait ends.
//
// WG      work-items in a group
// QUADS   a work-item's runs of four floats
// SPREAD  the distance between two tiles' states; sharing a cache line makes them contend
// DELAY   nanoseconds before the first look, which is wasted if it comes too early

#include "ptx.h"
#include "quads.h"

// A tile's state has one of these in its upper half, and the sum in its lower.
enum { NO_SUM, OWN_SUM, SUM_FROM_START };

// The sum over this lane and the earlier ones.
inline float wave_scan(float mine) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) mine += from_earlier_lane(mine, distance);
  return mine;
}

// Publishes a tile's sum, and returns that of all before it. One wave looks at 32 tiles at a time.
inline float look_back(__global ulong* states, int tile, float own, int lane) {
  __global ulong* mine = states + tile * SPREAD;
  if (lane == 0) publish(mine, upsample((uint)OWN_SUM, as_uint(own)));
  if (DELAY > 0) sleep_for(DELAY);
  float before = 0;
  uint complete = 0;
  for (int other = tile - 1 - lane; complete == 0; other -= 32) {
    ulong state;
    uint needed;  // The lanes up to the first whose sum is from the start.
    do {
      state = other >= 0 ? observe(states + other * SPREAD) : (ulong)SUM_FROM_START << 32;
      complete = ballot(state >> 32 == SUM_FROM_START);
      needed = complete ^ (complete - 1);
    } while (ballot(state >> 32 == NO_SUM) & needed);
    if (needed >> lane & 1) before += as_float((uint)state);
  }
  before = from_lane(wave_scan(before), 31);
  if (lane == 0) publish(mine, upsample((uint)SUM_FROM_START, as_uint(before + own)));
  return before;
}

__kernel void clear(__global ulong* states, __global int* started, int tiles) {
  if (get_global_id(0) < tiles) states[get_global_id(0) * SPREAD] = NO_SUM;
  if (get_global_id(0) == 0) *started = 0;
}

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void scan_tiles(
    __global const float* restrict x, __global float* restrict y, __global ulong* states,
    __global int* started, long n) {
  __local int tile;
  __local float wave_sums[WG / 32];
  const int wave = get_local_id(0) / 32, lane = get_local_id(0) % 32;
  if (get_local_id(0) == 0) tile = atomic_inc(started);
  barrier(CLK_LOCAL_MEM_FENCE);

  // Each wave has a contiguous part of the tile.
  const long first = (long)tile * (WG * QUADS) + wave * (32 * QUADS) + lane;
  const bool whole = (tile + 1L) * (4 * WG * QUADS) <= n;
  float4 quads[QUADS];
  if (whole) {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) quads[q] = ((__global const float4*)x)[first + 32 * q];
  } else {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) quads[q] = load_quad(x, first + 32 * q, n);
  }
  float sum = 0;
#pragma unroll
  for (int q = 0; q < QUADS; ++q) {
    quads[q] = scan_quad(quads[q]);
    const float through = wave_scan(quads[q].w);
    quads[q] += sum + from_earlier_lane(through, 1);
    sum += from_lane(through, 31);
  }
  if (lane == 0) wave_sums[wave] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (wave == 0) {
    const float through = wave_scan(lane < WG / 32 ? wave_sums[lane] : 0);
    const float before =
        look_back(states, tile, from_lane(through, 31), lane) + from_earlier_lane(through, 1);
    if (lane < WG / 32) wave_sums[lane] = before;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const float before = wave_sums[wave];
  if (whole) {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) ((__global float4*)y)[first + 32 * q] = quads[q] + before;
  } else {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) store_quad(y, first + 32 * q, n, quads[q] + before);
  }
}
