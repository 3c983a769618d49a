// Several work-groups share each row. Each adds up its part with a tree in local memory, and a
// second launch adds up the parts.
//
// WG     work-items in a group; a power of two
// PARTS  groups for each row

__kernel void partial_sums(__global const float* x, __global float* partial, __local float* tree,
                           int cols) {
  const size_t row = get_global_id(1);
  const int lane = get_local_id(0);
  float sum = 0;
  for (int col = get_global_id(0); col < cols; col += PARTS * WG) sum += x[row * cols + col];
  tree[lane] = sum;
  for (int step = WG / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) tree[lane] += tree[lane + step];
  }
  if (lane == 0) partial[row * PARTS + get_group_id(0)] = tree[0];
}

__kernel void finish(__global const float* partial, __global float* sums, int rows) {
  const size_t row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int part = 0; part < PARTS; ++part) sum += partial[row * PARTS + part];
  sums[row] = sum;
}
