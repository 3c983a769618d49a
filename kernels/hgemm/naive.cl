// Each work-item computes one element of c, straight from global memory.

__kernel void naive(__global const half* a, __global const half* b, __global half* c, int m, int n,
                    int k) {
  const size_t col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float sum = 0;
  for (size_t p = 0; p < k; ++p) sum += vload_half(row * k + p, a) * vload_half(p * n + col, b);
  vstore_half(sum, row * n + col, c);
}
