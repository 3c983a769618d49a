// Each work-item computes one element of c, straight from global memory.

__kernel void naive(__global const float* a, __global const float* b, __global float* c, int m,
                    int n, int k) {
  const size_t col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float sum = 0;
  for (size_t p = 0; p < k; ++p) sum += a[row * k + p] * b[p * n + col];
  c[row * n + col] = sum;
}
