// A fixed number of work-groups stride over x, and count with atomics in local memory. Neighbouring
// work-items use different copies of the bins: with a copy in each bank, no data can make them
// collide.
//
// WG      work-items in a group
// GROUPS  groups for each compute unit
// COPIES  copies of the bins in a group
// LOADS   16-byte loads that a work-item issues before it uses the first

inline void count_bytes(uint4 words, __local uint* my_bins) {
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) {
    const uint4 places = (words >> shift & 255) * COPIES;
    atomic_inc(my_bins + places.x);
    atomic_inc(my_bins + places.y);
    atomic_inc(my_bins + places.z);
    atomic_inc(my_bins + places.w);
  }
}

__kernel void clear(__global uint* counts) { counts[get_global_id(0)] = 0; }

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void count(
    __global const uchar* restrict x, __global uint* restrict counts, long n) {
  __local uint bins[256 * COPIES];
  const uint item = get_local_id(0);
  for (uint i = item; i < 256 * COPIES; i += WG) bins[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  __local uint* my_bins = bins + item % COPIES;
  __global const uint4* vectors = (__global const uint4*)x;
  const long whole = n / 16;
  long i = get_group_id(0) * (WG * LOADS) + item;
  for (; i + (LOADS - 1) * WG < whole; i += get_global_size(0) * LOADS) {
    uint4 loaded[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) loaded[k] = vectors[i + k * WG];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) count_bytes(loaded[k], my_bins);
  }
  for (; i < whole; i += WG) count_bytes(vectors[i], my_bins);
  if (get_global_id(0) < n % 16) atomic_inc(my_bins + x[16 * whole + get_global_id(0)] * COPIES);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint bin = item; bin < 256; bin += WG) {
    uint count = 0;  // Each bin starts at a different copy, and so at a different bank.
    for (uint copy = 0; copy < COPIES; ++copy) count += bins[bin * COPIES + (bin + copy) % COPIES];
    if (count > 0) atomic_add(counts + bin, count);
  }
}
