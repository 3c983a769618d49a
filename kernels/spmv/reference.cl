// One row for each work-item, with Kahan's summation, since a row may be very long.

#include "update.h"

__kernel void by_rows(__global const int* row_start, __global const int* column,
                      __global const float* value, __global const float* x, __global float* y,
                      float alpha, float beta) {
  const int row = get_global_id(0);
  float sum = 0.0f, lost = 0.0f;
  for (int k = row_start[row]; k < row_start[row + 1]; ++k) {
    const float term = value[k] * x[column[k]] - lost;
    const float total = sum + term;
    lost = isfinite(total) ? (total - sum) - term : 0.0f;
    sum = total;
  }
  update(y, row, sum, alpha, beta);
}
