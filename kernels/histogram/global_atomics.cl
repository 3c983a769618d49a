// Each work-item counts one byte, with an atomic in global memory.

__kernel void clear(__global uint* counts) { counts[get_global_id(0)] = 0; }

__kernel void count(__global const uchar* x, __global uint* counts, long n) {
  if (get_global_id(0) < n) atomic_inc(counts + x[get_global_id(0)]);
}
