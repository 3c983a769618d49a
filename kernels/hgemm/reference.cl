// Each work-item computes eight elements of one column of c. With only one, a CPU would spend
// seconds on cache misses in b.

__kernel void columns(__global const half* a, __global const half* b, __global half* c, int m,
                      int n, int k) {
  const size_t col = get_global_id(0), first_row = get_global_id(1) * 8;
  if (first_row >= m || col >= n) return;
  float sums[8] = {0};
  for (size_t p = 0; p < k; ++p) {
    const float y = vload_half(p * n + col, b);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (first_row + i < m) sums[i] += vload_half((first_row + i) * k + p, a) * y;
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (first_row + i < m) vstore_half(sums[i], (first_row + i) * n + col, c);
  }
}
