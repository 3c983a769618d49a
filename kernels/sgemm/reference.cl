// Each work-item computes eight elements of one column of c. With only one, a CPU would spend
// seconds on cache misses in b.

__kernel void columns(__global const float* a, __global const float* b, __global float* c, int m,
                      int n, int k) {
  const size_t col = get_global_id(0), first_row = get_global_id(1) * 8;
  if (first_row >= m || col >= n) return;
  float sums[8] = {0};
  for (size_t p = 0; p < k; ++p) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (first_row + i < m) sums[i] += a[(first_row + i) * k + p] * b[p * n + col];
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (first_row + i < m) c[(first_row + i) * n + col] = sums[i];
  }
}
