// A work-group copies a tile of the image, with its halo, to local memory. Each work-item then
// computes a patch of the result from it, reading each row that it needs once.
//
// WG_X, WG_Y  the work-group's columns and rows of work-items
// TY          a patch's rows; it is four pixels wide
// TAPS        the filter's side
// ALIGNED     whether cols is a multiple of four, so that stores can be 16 bytes wide

#include "patch.h"

#define SPAN_QUADS ((SPAN + 3) / 4)
#define TILE_ROWS (WG_Y * TY + TAPS - 1)
#define TILE_COLS (4 * (WG_X - 1 + SPAN_QUADS))
#define ITEMS (WG_X * WG_Y)

__kernel __attribute__((reqd_work_group_size(WG_X, WG_Y, 1))) void tiled(
    __global const float* restrict image, __global const float* restrict filter,
    __global float* restrict result, int rows, int cols) {
  __local float4 tile[TILE_ROWS][TILE_COLS / 4];
  const int across = get_local_id(0), down = get_local_id(1), pitch = cols + TAPS - 1;
  const int first_row = get_group_id(1) * (WG_Y * TY), first_col = get_group_id(0) * (4 * WG_X);

  // Pixels past the image's edge repeat valid ones; their sums are never stored.
#pragma unroll 8
  for (uint at = down * WG_X + across; at < TILE_ROWS * TILE_COLS; at += ITEMS) {
    const int row = min(first_row + (int)(at / TILE_COLS), rows + TAPS - 2);
    const int col = min(first_col + (int)(at % TILE_COLS), pitch - 1);
    ((__local float*)tile)[at] = image[(size_t)row * pitch + col];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  Patch patch;
  start_patch(&patch, filter);
#pragma unroll
  for (int r = 0; r < TY + TAPS - 1; ++r) {
    float pixels[4 * SPAN_QUADS];
#pragma unroll
    for (int q = 0; q < SPAN_QUADS; ++q) vstore4(tile[down * TY + r][across + q], q, pixels);
    add_row(&patch, r, pixels);
  }
#pragma unroll
  for (int r = 0; r < TY; ++r) {
    store_row(result, rows, cols, first_row + down * TY + r, first_col + 4 * across, patch.sums[r]);
  }
}
