// A fixed number of work-groups stride over x with several 16-byte loads in flight for each
// work-item. Their sums are added either by a second launch or by atomics.
//
// WG      work-items in a group
// GROUPS  groups for each compute unit
// LOADS   loads that a work-item issues before it uses the first

#include "group_sum.h"

inline float strided_sum(__global const float* x, long n, __local float* tree) {
  __global const float4* quads = (__global const float4*)x;
  const long count = n / 4;
  float4 sum = 0;
  long i = get_group_id(0) * (WG * LOADS) + get_local_id(0);
  for (; i + (LOADS - 1) * WG < count; i += get_global_size(0) * LOADS) {
    float4 loaded[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) loaded[k] = quads[i + k * WG];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) sum += loaded[k];
  }
  for (; i < count; i += WG) sum += quads[i];
  if (get_global_id(0) < n % 4) sum.x += x[4 * count + get_global_id(0)];
  return group_sum((sum.x + sum.y) + (sum.z + sum.w), tree);
}

__kernel void to_partials(__global const float* x, __global float* partial, long n) {
  __local float tree[WG];
  const float sum = strided_sum(x, n, tree);
  if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;
}

__kernel void clear(__global float* total) { *total = 0; }

__kernel void to_total(__global const float* x, volatile __global uint* total, long n) {
  __local float tree[WG];
  const float sum = strided_sum(x, n, tree);
  if (get_local_id(0) != 0) return;
  // OpenCL 1.2 has no atomic addition of floats.
  uint seen = 0, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(total, expected, as_uint(as_float(expected) + sum));
  } while (seen != expected);
}
