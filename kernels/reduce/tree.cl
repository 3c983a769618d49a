// The textbook reduction: one element for each work-item, and a tree in local memory.
//
// WG  work-items in a group

#include "group_sum.h"

__kernel void tree_sums(__global const float* x, __global float* partial, long n) {
  __local float tree[WG];
  const long i = get_global_id(0);
  const float sum = group_sum(i < n ? x[i] : 0, tree);
  if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;
}
