// One work-item for each row.
//
// REAL  the sum's type; one that does not exist fails the build
// BIAS  added to each sum; any but 0 gives a wrong result

#include "cols.h"

__kernel void direct(__global const float* x, __global const int* weights, __global float* totals,
                     int rows) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  REAL sum = BIAS;
  for (int col = 0; col < COLS; ++col) sum += x[row * COLS + col] * weights[col];
  totals[row] += sum;
}
