// Overlapping tiles. A work-group loads a tile with a margin of DEPTH cells, takes up to DEPTH steps
// on it, and stores all but the margin, which each step spoils by one cell. A work-item keeps a piece
// of a column in registers, and gets its neighbours through local memory.
//
// WG_X, WG_Y  the work-group's extents
// ITEMS       the cells of each work-item
// DEPTH       the most steps of a launch

#include "step.h"

#define HEIGHT (WG_Y * ITEMS)

__kernel __attribute__((reqd_work_group_size(WG_X, WG_Y, 1))) void tiles(
    __global const float* restrict from, __global float* restrict to, int rows, int cols, float dt,
    int count) {
  __local float tile[HEIGHT][WG_X];
  const int own_x = get_local_id(0), own_y = get_local_id(1) * ITEMS;
  const int x = get_group_id(0) * (WG_X - 2 * DEPTH) - DEPTH + own_x;
  const int top = get_group_id(1) * (HEIGHT - 2 * DEPTH) - DEPTH + own_y;
  const int west = max(own_x - 1, 0), east = min(own_x + 1, WG_X - 1);

  float cells[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const int y = top + k;
    cells[k] = x >= 0 && x < cols && y >= 0 && y < rows ? from[(size_t)y * cols + x] : 0.0f;
  }

  for (int done = 0; done < count; ++done) {
#pragma unroll
    for (int k = 0; k < ITEMS; ++k) tile[own_y + k][own_x] = cells[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    float north = tile[max(own_y - 1, 0)][own_x];
    const float below = tile[min(own_y + ITEMS, HEIGHT - 1)][own_x];
#pragma unroll
    for (int k = 0; k < ITEMS; ++k) {
      const float here = cells[k];
      const float next = stepped(here, north, k + 1 < ITEMS ? cells[(k + 1) % ITEMS] : below,
                                 tile[own_y + k][west], tile[own_y + k][east], dt);
      cells[k] = x > 0 && x < cols - 1 && top + k > 0 && top + k < rows - 1 ? next : here;
      north = here;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (own_x < DEPTH || own_x >= WG_X - DEPTH || x >= cols) return;
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    if (own_y + k >= DEPTH && own_y + k < HEIGHT - DEPTH && top + k < rows) {
      to[(size_t)(top + k) * cols + x] = cells[k];
    }
  }
}
