// For CPUs. A first launch packs b into panels that are contiguous in memory. Then each work-item
// streams one panel against a few rows of a, with all its sums in vector registers.
//
// ROWS     a work-item's rows of c
// WIDTH    floats in a vector
// VECTORS  a work-item's vectors in each row, so a panel is WIDTH * VECTORS columns wide
// WG       work-items in a group; they share a panel, which keeps it in the cache

#define PANEL (WIDTH * VECTORS)
#define PASTE(a, b) a##b
#define OF_WIDTH(name, width) PASTE(name, width)
typedef OF_WIDTH(float, WIDTH) floats;

__kernel void pack(__global const float* b, __global float* panels, int n, int k) {
  const size_t step = get_global_id(0), panel = get_global_id(1);
  if (step >= k) return;
  for (int j = 0; j < PANEL; ++j) {
    const size_t col = panel * PANEL + j;
    panels[(panel * k + step) * PANEL + j] = col < n ? b[step * n + col] : 0;
  }
}

__kernel void multiply(__global const float* a, __global const floats* panels, __global float* c,
                       int m, int n, int k) {
  const size_t first_row = get_global_id(0) * ROWS, first_col = get_global_id(1) * PANEL;
  if (first_row >= m) return;
  __global const floats* panel = panels + get_global_id(1) * k * VECTORS;
  __global const float* rows[ROWS];
  floats sums[ROWS][VECTORS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    rows[i] = a + min(first_row + i, (size_t)m - 1) * k;
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) sums[i][v] = 0;
  }

  for (size_t step = 0; step < k; ++step) {
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
#pragma unroll
      for (int v = 0; v < VECTORS; ++v) sums[i][v] += rows[i][step] * panel[step * VECTORS + v];
    }
  }

  floats done[ROWS][VECTORS];  // A copy, so that indexing by a variable leaves `sums` in registers.
#pragma unroll
  for (int t = 0; t < ROWS * VECTORS; ++t) {
    done[t / VECTORS][t % VECTORS] = sums[t / VECTORS][t % VECTORS];
  }
  const size_t height = min((size_t)ROWS, m - first_row), width = min((size_t)PANEL, n - first_col);
  for (size_t i = 0; i < height; ++i) {
    for (size_t j = 0; j < width; ++j) {
      c[(first_row + i) * n + first_col + j] = ((float*)done[i])[j];
    }
  }
}
