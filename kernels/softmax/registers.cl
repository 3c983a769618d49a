// A row stays in the registers of its work-items, so memory is read once and written once. A short
// row takes a wave or a part of one, and a long row a whole work-group.
//
// WG        work-items in a group
// LANES     work-items in a row
// QUADS     a work-item's runs of four floats
// SHUFFLES  whether a wave combines by exchanging registers, rather than in local memory
// ALIGNED   whether cols is a multiple of four, so that accesses can be 16 bytes wide

#include "row.h"

__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void registers(
    __global const float* restrict x, __global float* restrict y, int rows, int cols) {
  __local float tops[WG], sums[WG];
  const size_t row = get_global_id(0) / LANES;
  const int first = get_local_id(0) % LANES * 4, width = row < rows ? cols : 0;
  x += row * cols;
  y += row * cols;

  float4 quads[QUADS];
#pragma unroll
  for (int q = 0; q < QUADS; ++q) quads[q] = load_quad(x, first + 4 * LANES * q, width);
  float top = -INFINITY, sum = 0;
#pragma unroll
  for (int q = 0; q < QUADS; ++q) top = fmax(top, over_quad(LARGEST, quads[q]));
  top = over_row(LARGEST, top, tops);
#pragma unroll
  for (int q = 0; q < QUADS; ++q) {
    quads[q] = exp(quads[q] - top);
    sum += over_quad(SUM, quads[q]);
  }
  const float scale = 1 / over_row(SUM, sum, sums);
#pragma unroll
  for (int q = 0; q < QUADS; ++q) store_quad(y, first + 4 * LANES * q, width, quads[q] * scale);
}
