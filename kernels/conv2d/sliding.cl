// Each work-item slides down a patch of the result. It reads each image row once, through the
// cache, and stores a row of sums as soon as the window has left it. No local memory, no barrier.
//
// WG_X, WG_Y  the work-group's columns and rows of work-items
// TY          a patch's rows; it is four pixels wide
// TAPS        the filter's side
// ALIGNED     whether cols is a multiple of four, so that accesses can be wider than a float

#include "patch.h"

// Pixels past the image's edge repeat valid ones; their sums are never stored.
inline void load_row(__global const float* from, int count, float* pixels) {
#if ALIGNED && TAPS % 2 == 1
#pragma unroll
  for (int j = 0; j < SPAN / 2; ++j) vstore2(((__global const float2*)from)[j], j, pixels);
#else
#pragma unroll
  for (int j = 0; j < SPAN; ++j) pixels[j] = from[ALIGNED || j < TAPS ? j : min(j, count - 1)];
#endif
}

__kernel __attribute__((reqd_work_group_size(WG_X, WG_Y, 1))) void sliding(
    __global const float* restrict image, __global const float* restrict filter,
    __global float* restrict result, int rows, int cols) {
  const int col = get_global_id(0) * 4, first_row = get_global_id(1) * TY, pitch = cols + TAPS - 1;
  if (first_row >= rows || col >= cols) return;
  Patch patch;
  start_patch(&patch, filter);
#pragma unroll
  for (int r = 0; r < TY + TAPS - 1; ++r) {
    const int row = min(first_row + r, rows + TAPS - 2), done = r - (TAPS - 1);
    float pixels[SPAN];
    load_row(image + (size_t)row * pitch + col, pitch - col, pixels);
    add_row(&patch, r, pixels);
    if (done >= 0) store_row(result, rows, cols, first_row + done, col, patch.sums[done]);
  }
}
