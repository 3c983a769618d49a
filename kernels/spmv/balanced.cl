// Equal shares of the entries, however long the rows are. A work-group multiplies one tile of entries
// into local memory, and sums the rows that start in it, which have been found beforehand. What
// precedes its first row is its carry, which a second launch adds to the row that it belongs to.
//
// WG     the work-group's size
// ITEMS  the entries of each work-item

#include "update.h"

#define TILE (WG * ITEMS)
#define CARRY_GROUP 64
// A row with more carries than this has them summed by a whole work-group.
#define FEW_CARRIES 4

// The last tile also gets any empty rows at the end.
__kernel void find_first_rows(__global const int* row_start, __global int* first_row, int rows,
                              int tiles) {
  const int tile = get_global_id(0);
  if (tile > tiles) return;
  int low = tile == tiles ? rows : 0, high = rows;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (row_start[middle] < tile * TILE) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  first_row[tile] = low;
}

// `runs` has the sum of each ITEMS products, so that a long row takes few terms.
inline float sum_between(__local const float* products, __local const float* runs, int at, int end) {
  float sum = 0.0f;
  if (end - at >= 2 * ITEMS) {
    for (; at % ITEMS != 0; ++at) sum += products[at];
    for (; at + ITEMS <= end; at += ITEMS) sum += runs[at / ITEMS];
  }
  for (; at < end; ++at) sum += products[at];
  return sum;
}

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void sum_tiles(
    __global const int* restrict row_start, __global const int* restrict column,
    __global const float* restrict value, __global const int* restrict first_row,
    __global const float* restrict x, __global float* restrict y, __global float* restrict carries,
    float alpha, float beta, int nnz) {
  __local float products[TILE], runs[WG];
  const int own = get_local_id(0), tile = get_group_id(0);
  const int start = tile * TILE, length = min(TILE, nnz - start);
  const int first = first_row[tile], end = first_row[tile + 1];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const int at = k * WG + own;
    products[at] = at < length ? value[start + at] * x[column[start + at]] : 0.0f;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float run = 0.0f;
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) run += products[own * ITEMS + k];
  runs[own] = run;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint row = first + own; row < end; row += WG) {
    const int row_end = min(row_start[row + 1] - start, length);
    update(y, row, sum_between(products, runs, row_start[row] - start, row_end), alpha, beta);
  }
  if (own == WG - 1) {
    carries[tile] = sum_between(products, runs, 0, min(row_start[first] - start, length));
  }
}

// Each work-item takes the last row that starts in one tile.
__kernel __attribute__((reqd_work_group_size(CARRY_GROUP, 1, 1))) void add_carries(
    __global const int* restrict row_start, __global const int* restrict first_row,
    __global const float* restrict carries, __global float* restrict y, float alpha, int tiles) {
  __local int long_count, long_tiles[CARRY_GROUP], long_lasts[CARRY_GROUP];
  __local float sums[CARRY_GROUP];
  const int own = get_local_id(0), tile = get_global_id(0);
  if (own == 0) long_count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  int row = 0, last = 0;
  if (tile < tiles && first_row[tile] < first_row[tile + 1]) {
    row = first_row[tile + 1] - 1;
    last = (row_start[row + 1] - 1) / TILE;
  }
  float sum = 0.0f;
  if (last - tile > FEW_CARRIES) {
    const int place = atomic_inc(&long_count);
    long_tiles[place] = tile;
    long_lasts[place] = last;
  } else {
    for (int k = tile + 1; k <= last; ++k) sum += carries[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int place = 0; place < long_count; ++place) {
    float share = 0.0f;
    for (int k = long_tiles[place] + 1 + own; k <= long_lasts[place]; k += CARRY_GROUP) {
      share += carries[k];
    }
    sums[own] = share;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; tile == long_tiles[place] && k < CARRY_GROUP; ++k) sum += sums[k];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (last > tile) y[row] += alpha * sum;
}
