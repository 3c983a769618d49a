// Sliced ELL. Each slice of SLICE rows is prepared as stripes: the first entry of each of its rows side
// by side, then the second, and so on. A work-item takes one row, so all loads of the matrix coalesce.
// Entries that get no stripe are read from CSR.
//
// WG      the work-group's size
// SLICE   the rows of a slice
// GROWTH  a slice has at most this many times as many stripes as a mean row has entries
// NARROW  whether a column takes 16 bits, as its distance from the least in its stripe. A slice in
//         which that is not enough has no stripes.
// UNROLL  the stripes that a work-item loads together

#include "update.h"

#if NARROW
typedef ushort distance_t;
#define PADDING 0xFFFF
#else
typedef uint distance_t;
#define PADDING 0xFFFFFFFF
#endif
#define SCAN_GROUP 64

// The least and the greatest column in one stripe.
inline int2 columns_of_stripe(__global const int* row_start, __global const int* column, int slice,
                              int stripe, int rows) {
  int2 ends = (int2)(INT_MAX, 0);
  for (int row = slice * SLICE; row < rows && row < (slice + 1) * SLICE; ++row) {
    if (stripe >= row_start[row + 1] - row_start[row]) continue;
    const int each = column[row_start[row] + stripe];
    ends = (int2)(min(ends.x, each), max(ends.y, each));
  }
  return ends;
}

__kernel void count_stripes(__global const int* row_start, __global const int* column,
                            __global uint* counts, __global uchar* has_rest, int rows, int most) {
  const int slice = get_global_id(0);
  if (slice > (rows - 1) / SLICE) return;
  int longest = 0;
  for (int row = slice * SLICE; row < rows && row < (slice + 1) * SLICE; ++row) {
    longest = max(longest, row_start[row + 1] - row_start[row]);
  }
  int count = min(longest, most);
  for (int stripe = 0; NARROW && stripe < count; ++stripe) {
    const int2 ends = columns_of_stripe(row_start, column, slice, stripe, rows);
    if (ends.y - ends.x >= 0xFFFF) count = 0;
  }
  counts[slice] = count;
  has_rest[slice] = count < longest;
}

// One work-group, in which each work-item takes a run of slices.
__kernel __attribute__((reqd_work_group_size(SCAN_GROUP, 1, 1))) void place_slices(
    __global const uint* counts, __global uint* first_stripe, int slices) {
  __local uint totals[SCAN_GROUP];
  const int own = get_local_id(0), share = (slices - 1) / SCAN_GROUP + 1;
  const int first = min(own * share, slices), end = min(first + share, slices);
  uint sum = 0;
  for (int k = first; k < end; ++k) sum += counts[k];
  totals[own] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  for (int k = 0; k < own; ++k) sum += totals[k];
  for (int k = first; k < end; ++k) {
    first_stripe[k] = sum;
    sum += counts[k];
  }
  if (own == SCAN_GROUP - 1) first_stripe[slices] = sum;
}

__kernel void find_bases(__global const int* row_start, __global const int* column,
                         __global const uint* first_stripe, __global int* bases, int rows) {
  const int slice = get_global_id(0);
  if (slice > (rows - 1) / SLICE) return;
  for (uint at = first_stripe[slice]; at < first_stripe[slice + 1]; ++at) {
    const int stripe = at - first_stripe[slice];
    bases[at] = NARROW ? columns_of_stripe(row_start, column, slice, stripe, rows).x : 0;
  }
}

__kernel void fill_stripes(__global const int* row_start, __global const int* column,
                           __global const float* value, __global const uint* first_stripe,
                           __global const int* bases, __global distance_t* distances,
                           __global float* values, int rows) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  const uint first = first_stripe[row / SLICE];
  for (uint at = first; at < first_stripe[row / SLICE + 1]; ++at) {
    const uint k = row_start[row] + (at - first);
    const bool is_entry = k < row_start[row + 1];
    const size_t place = (size_t)at * SLICE + row % SLICE;
    distances[place] = is_entry ? column[k] - bases[at] : PADDING;
    values[place] = is_entry ? value[k] : 0.0f;
  }
}

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void sliced(
    __global const int* restrict row_start, __global const int* restrict column,
    __global const float* restrict value, __global const uint* restrict first_stripe,
    __global const uchar* restrict has_rest, __global const int* restrict bases,
    __global const distance_t* restrict distances, __global const float* restrict values,
    __global const float* restrict x, __global float* restrict y, float alpha, float beta, int rows) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  const uint first = first_stripe[row / SLICE], end = first_stripe[row / SLICE + 1];
  float sum = 0.0f;
  for (uint at = first; at < end; at += UNROLL) {
    distance_t distance[UNROLL];
    float factor[UNROLL];
    int base[UNROLL];
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      const size_t place = (size_t)(at + k) * SLICE + row % SLICE;
      distance[k] = at + k < end ? distances[place] : PADDING;
      factor[k] = at + k < end ? values[place] : 0.0f;
      base[k] = NARROW && at + k < end ? bases[at + k] : 0;
    }
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      sum += factor[k] * (distance[k] == PADDING ? 0.0f : x[base[k] + distance[k]]);
    }
  }
  if (has_rest[row / SLICE]) {
    for (uint k = row_start[row] + (end - first); k < row_start[row + 1]; ++k) {
      sum += value[k] * x[column[k]];
    }
  }
  update(y, row, sum, alpha, beta);
}
