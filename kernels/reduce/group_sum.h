// The sum of `mine` over a work-group of WG work-items, a power of two. Only item 0 gets it.
inline float group_sum(float mine, __local float* tree) {
  const int lane = get_local_id(0);
  tree[lane] = mine;
  for (int step = WG / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) tree[lane] += tree[lane + step];
  }
  return tree[lane];
}

// Adds up the groups' sums, in a single work-group.
__kernel void finish(__global const float* partial, __global float* total, long count) {
  __local float tree[WG];
  float sum = 0;
  for (long i = get_local_id(0); i < count; i += WG) sum += partial[i];
  sum = group_sum(sum, tree);
  if (get_local_id(0) == 0) *total = sum;
}
