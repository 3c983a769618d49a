// For rows of any length. One pass finds both the largest value and the sum, by rescaling the sum
// whenever the largest grows; a second reads the row again, often from the cache, and writes it.
//
// WG        work-items in a group
// LANES     work-items in a row
// QUADS     runs of four floats that a work-item loads before it uses the first
// SHUFFLES  whether a wave combines by exchanging registers, rather than in local memory
// ALIGNED   whether cols is a multiple of four, so that accesses can be 16 bytes wide

#include "row.h"

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void online(
    __global const float* restrict x, __global float* restrict y, int rows, int cols) {
  __local float tops[WG], sums[WG];
  const size_t row = get_global_id(0) / LANES;
  const int first = get_local_id(0) % LANES * 4, width = row < rows ? cols : 0;
  x += row * cols;
  y += row * cols;

  float my_top = -FLT_MAX, my_sum = 0;  // Finite, so that a run of -∞ gives no NaN.
  for (int col = first; col < width; col += 4 * LANES * QUADS) {
    float4 quads[QUADS];
#pragma unroll
    for (int q = 0; q < QUADS; ++q) quads[q] = load_quad(x, col + 4 * LANES * q, width);
    const float old_top = my_top;
#pragma unroll
    for (int q = 0; q < QUADS; ++q) my_top = fmax(my_top, over_quad(LARGEST, quads[q]));
    float4 terms = 0;
#pragma unroll
    for (int q = 0; q < QUADS; ++q) terms += exp(quads[q] - my_top);
    my_sum = my_sum * exp(old_top - my_top) + over_quad(SUM, terms);
  }
  const float top = over_row(LARGEST, my_top, tops);
  const float scale = 1 / over_row(SUM, my_sum * exp(my_top - top), sums);

  for (int col = first; col < width; col += 4 * LANES * QUADS) {
    float4 quads[QUADS];
#pragma unroll
    for (int q = 0; q < QUADS; ++q) quads[q] = load_quad(x, col + 4 * LANES * q, width);
#pragma unroll
    for (int q = 0; q < QUADS; ++q) {
      store_quad(y, col + 4 * LANES * q, width, exp(quads[q] - top) * scale);
    }
  }
}
