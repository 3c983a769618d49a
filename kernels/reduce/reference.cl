// Each work-item adds up one run of x, and then one adds up the runs.

__kernel void runs(__global const float* x, __global float* sums, long n, long length) {
  const long first = get_global_id(0) * length;
  float sum = 0;
  for (long i = first; i < min(first + length, n); ++i) sum += x[i];
  sums[get_global_id(0)] = sum;
}
