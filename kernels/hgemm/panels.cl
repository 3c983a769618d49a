// For CPUs. Two launches widen a and b to floats, in panels that are contiguous in memory. Then
// each work-item streams a panel of each, with all its sums in vector registers.
//
// ROWS     rows in a panel of a
// WIDTH    floats in a vector
// VECTORS  vectors across a panel of b
// WG       work-items in a group; they share a panel of b, which keeps it in the cache

#define COLS (WIDTH * VECTORS)
#define PASTE(a, b) a##b
#define OF_WIDTH(name, width) PASTE(name, width)
typedef OF_WIDTH(float, WIDTH) floats;

__kernel void pack_a(__global const half* a, __global float* panels, int m, int k) {
  const size_t panel = get_global_id(0);
  for (size_t step = 0; step < k; ++step) {
    for (int i = 0; i < ROWS; ++i) {
      const size_t row = panel * ROWS + i;
      panels[(panel * k + step) * ROWS + i] = row < m ? vload_half(row * k + step, a) : 0;
    }
  }
}

__kernel void pack_b(__global const half* b, __global float* panels, int n, int k) {
  const size_t panel = get_global_id(0);
  for (size_t step = 0; step < k; ++step) {
    for (int j = 0; j < COLS; ++j) {
      const size_t col = panel * COLS + j;
      panels[(panel * k + step) * COLS + j] = col < n ? vload_half(step * n + col, b) : 0;
    }
  }
}

__kernel void multiply(__global const float* a_panels, __global const floats* b_panels,
                       __global half* c, int m, int n, int k) {
  const size_t first_row = get_global_id(0) * ROWS, first_col = get_global_id(1) * COLS;
  if (first_row >= m) return;
  __global const float* x = a_panels + first_row * k;
  __global const floats* y = b_panels + get_global_id(1) * k * VECTORS;
  floats sums[ROWS * VECTORS] = {0};
  for (int step = 0; step < k; ++step, x += ROWS, y += VECTORS) {
#pragma unroll
    for (int t = 0; t < ROWS * VECTORS; ++t) sums[t] += x[t / VECTORS] * y[t % VECTORS];
  }

  float done[ROWS * COLS];  // A copy, so that indexing by a variable leaves `sums` in registers.
#pragma unroll
  for (int t = 0; t < ROWS * VECTORS; ++t) OF_WIDTH(vstore, WIDTH)(sums[t], t, done);
  const size_t height = min((size_t)ROWS, m - first_row), width = min((size_t)COLS, n - first_col);
  for (size_t i = 0; i < height; ++i) {
    for (size_t j = 0; j < width; ++j) {
      vstore_half(done[i * COLS + j], (first_row + i) * n + first_col + j, c);
    }
  }
}
