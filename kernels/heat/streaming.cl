// A pipeline of steps. A work-group walks down a strip of the grid, and each row that it loads passes
// through DEPTH stages in registers. A stage holds its last two rows, and hands on the row between
// those and the new one, a step later. Only each work-item's outermost cells go through local memory.
//
// WG     the work-group's size
// WIDTH  the adjacent columns of each work-item
// ROWS   the rows that a work-group stores
// DEPTH  the most steps of a launch

#include "step.h"

#define MARGIN ((DEPTH + WIDTH - 1) / WIDTH * WIDTH)

inline void load_row(float* row, __global const float* from, int y, int x, int rows, int cols) {
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    row[k] = y >= 0 && y < rows && x + k >= 0 && x + k < cols ? from[(size_t)y * cols + x + k] : 0.0f;
  }
}

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void streaming(
    __global const float* restrict from, __global float* restrict to, int rows, int cols, float dt,
    int count) {
  // Even and odd rows use different halves, so that each row needs only one barrier.
  __local float firsts[2][DEPTH][WG], lasts[2][DEPTH][WG];
  const int own = get_local_id(0);
  const int x = get_group_id(0) * (WG * WIDTH - 2 * MARGIN) - MARGIN + own * WIDTH;
  const int top = get_group_id(1) * ROWS, end = min(top + ROWS, rows);
  const int left = max(own - 1, 0), right = min(own + 1, WG - 1);
  const bool stores = own * WIDTH >= MARGIN && own * WIDTH < WG * WIDTH - MARGIN;

  float north[DEPTH][WIDTH], here[DEPTH][WIDTH], ahead[WIDTH];
#pragma unroll
  for (int stage = 0; stage < DEPTH; ++stage) {
    firsts[0][stage][own] = lasts[0][stage][own] = 0.0f;
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) north[stage][k] = here[stage][k] = 0.0f;
  }
  load_row(ahead, from, top - DEPTH, x, rows, cols);

  for (int turn = 0; turn < end - top + 2 * DEPTH; ++turn) {
    const int y = top - DEPTH + turn, side = turn & 1;
    float south[WIDTH];
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) south[k] = ahead[k];
    load_row(ahead, from, y + 1, x, rows, cols);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int stage = 0; stage < DEPTH; ++stage) {
      const bool row_changes = stage < count && y - stage - 1 > 0 && y - stage - 1 < rows - 1;
      const float west = lasts[side][stage][left], east = firsts[side][stage][right];
      firsts[1 - side][stage][own] = south[0];
      lasts[1 - side][stage][own] = south[WIDTH - 1];
      float next[WIDTH];
#pragma unroll
      for (int k = 0; k < WIDTH; ++k) {
        const float value = stepped(here[stage][k], north[stage][k], south[k],
                                    k > 0 ? here[stage][(k + WIDTH - 1) % WIDTH] : west,
                                    k + 1 < WIDTH ? here[stage][(k + 1) % WIDTH] : east, dt);
        next[k] = row_changes && x + k > 0 && x + k < cols - 1 ? value : here[stage][k];
      }
#pragma unroll
      for (int k = 0; k < WIDTH; ++k) {
        north[stage][k] = here[stage][k];
        here[stage][k] = south[k];
        south[k] = next[k];
      }
    }
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) {
      if (stores && y - DEPTH >= top && x + k < cols) to[(size_t)(y - DEPTH) * cols + x + k] = south[k];
    }
  }
}
