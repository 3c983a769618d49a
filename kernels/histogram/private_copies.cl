// For CPUs. Each work-item counts one contiguous chunk in bins of its own, with no atomics until it
// is done. Consecutive bytes go to different copies, so equal ones do not wait for each other.
//
// CHUNKS  chunks for each compute unit
// COPIES  a work-item's copies of the bins

__kernel void clear(__global uint* counts) { counts[get_global_id(0)] = 0; }

__kernel void count(__global const uchar* x, __global uint* counts, long n) {
  const long length = n / get_global_size(0) + 1;
  const long end = min(n, (long)(get_global_id(0) + 1) * length);
  long i = get_global_id(0) * length;
  uint bins[COPIES][256 + 16] = {{0}};  // The spare line keeps the copies in different cache sets.
  for (; i + 16 <= end; i += 16) {
#pragma unroll
    for (int k = 0; k < 16; ++k) ++bins[k % COPIES][x[i + k]];
  }
  for (; i < end; ++i) ++bins[0][x[i]];
  for (int bin = 0; bin < 256; ++bin) {
    uint count = 0;
    for (int copy = 0; copy < COPIES; ++copy) count += bins[copy][bin];
    if (count > 0) atomic_add(counts + bin, count);
  }
}
