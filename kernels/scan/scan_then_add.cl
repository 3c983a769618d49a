// The textbook scan: each work-group scans one element for each work-item, the groups' sums are
// scanned, and a last pass adds them in. It reads and writes the vector twice.
//
// WG  work-items in a group

#include "group_scan.h"

__kernel void scan_tiles(__global const float* x, __global float* y, __global float* partial,
                         long n) {
  __local float sums[2 * WG];
  const long i = get_global_id(0);
  const float mine = i < n ? x[i] : 0;
  float total;
  const float before = group_scan(mine, sums, &total);
  if (i < n) y[i] = before + mine;
  if (get_local_id(0) == 0) partial[get_group_id(0)] = total;
}

__kernel void add_partials(__global float* y, __global const float* partial, long n) {
  if (get_global_id(0) < n) y[get_global_id(0)] += partial[get_group_id(0)];
}
