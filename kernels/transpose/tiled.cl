// A work-group turns one tile over in local memory, so that both its reads and its writes are
// contiguous. A spare column keeps the turned accesses off each other's banks.
//
// TILE_ROWS, TILE_COLS  the tile's extent in x
// WG                    work-items in a group
// DOWN                  whether consecutive groups go down x, and so along y

#define SHARE (TILE_ROWS * TILE_COLS / WG)

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void tiled(
    __global const float* restrict x, __global float* restrict y, int rows, int cols) {
  __local float tile[TILE_ROWS][TILE_COLS + 1];
  const int item = get_local_id(0);
  const int first_row = get_group_id(DOWN ? 0 : 1) * TILE_ROWS;
  const int first_col = get_group_id(DOWN ? 1 : 0) * TILE_COLS;
  const int height = rows - first_row, width = cols - first_col;
  x += (size_t)first_row * cols + first_col;
  y += (size_t)first_col * rows + first_row;

  float loaded[SHARE];  // All the loads are issued before the first is waited for.
#pragma unroll
  for (int s = 0; s < SHARE; ++s) {
    const int row = (item + s * WG) / TILE_COLS, col = (item + s * WG) % TILE_COLS;
    loaded[s] = row < height && col < width ? x[(size_t)row * cols + col] : 0;
  }
#pragma unroll
  for (int s = 0; s < SHARE; ++s) {
    tile[(item + s * WG) / TILE_COLS][(item + s * WG) % TILE_COLS] = loaded[s];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int s = 0; s < SHARE; ++s) {
    const int col = (item + s * WG) / TILE_ROWS, row = (item + s * WG) % TILE_ROWS;
    if (row < height && col < width) y[(size_t)col * rows + row] = tile[row][col];
  }
}
