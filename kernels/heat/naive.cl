// One step for each launch, and one cell for each work-item. With a `count` of 0 it only copies.

#include "step.h"

__kernel void one_step(__global const float* from, __global float* to, int rows, int cols, float dt,
                       int count) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= cols || y >= rows) return;
  const size_t at = (size_t)y * cols + x;
  const bool changes = count > 0 && x > 0 && x < cols - 1 && y > 0 && y < rows - 1;
  to[at] = changes
               ? stepped(from[at], from[at - cols], from[at + cols], from[at - 1], from[at + 1], dt)
               : from[at];
}
