// The sum of `mine` over the earlier work-items of a group of WG, by doubling the reach of each
// partial sum. `total` gets the whole group's. `sums` holds 2 * WG floats; pass a barrier before
// using it again.
inline float group_scan(float mine, __local float* sums, float* total) {
  const int item = get_local_id(0);
  int from = 0;
  sums[item] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 1; reach < WG; reach *= 2) {
    mine += item >= reach ? sums[from + item - reach] : 0;
    from ^= WG;
    sums[from + item] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  *total = sums[from + WG - 1];
  return item > 0 ? sums[from + item - 1] : 0;
}

// Replaces each of the groups' sums by the sum of those before it, in a single work-group.
__kernel void scan_partials(__global float* partial, long count) {
  __local float sums[2 * WG];
  const long length = (count - 1) / WG + 1, first = get_local_id(0) * length;
  const long end = min(first + length, count);
  float mine = 0, total;
  for (long i = first; i < end; ++i) mine += partial[i];
  float before = group_scan(mine, sums, &total);
  for (long i = first; i < end; ++i) {
    const float own = partial[i];
    partial[i] = before;
    before += own;
  }
}
