// Each work-item adds up one run of x. One work-item then scans the runs' sums, and each run is
// scanned from the sum of those before it.

__kernel void sum_runs(__global const float* x, __global float* sums, long n, long length) {
  const long first = get_global_id(0) * length;
  float sum = 0;
  for (long i = first; i < min(first + length, n); ++i) sum += x[i];
  sums[get_global_id(0)] = sum;
}

__kernel void scan_sums(__global float* sums, int count) {
  for (int run = 1; run < count; ++run) sums[run] += sums[run - 1];
}

__kernel void scan_runs(__global const float* x, __global const float* sums, __global float* y,
                        long n, long length) {
  const long run = get_global_id(0), first = run * length;
  float sum = run > 0 ? sums[run - 1] : 0;
  for (long i = first; i < min(first + length, n); ++i) y[i] = sum += x[i];
}
