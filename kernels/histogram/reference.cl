// Each work-item counts one run of x, and then each bin adds up the runs' counts.

__kernel void count_runs(__global const uchar* x, __global uint* partial, long n, long length) {
  const long first = get_global_id(0) * length;
  __global uint* counts = partial + 256 * get_global_id(0);
  for (int bin = 0; bin < 256; ++bin) counts[bin] = 0;
  for (long i = first; i < min(first + length, n); ++i) ++counts[x[i]];
}

__kernel void add_runs(__global const uint* partial, __global uint* counts, int runs) {
  uint count = 0;
  for (int run = 0; run < runs; ++run) count += partial[256 * run + get_global_id(0)];
  counts[get_global_id(0)] = count;
}
