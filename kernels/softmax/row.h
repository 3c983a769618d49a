// What the LANES work-items of a row share. A work-group of WG takes WG / LANES rows.

#if SHUFFLES
#include "ptx.h"
#endif

// The quad that starts at `col`. Floats past the end of the row read as -∞, which weighs nothing.
inline float4 load_quad(__global const float* row, int col, int cols) {
#if ALIGNED
  return col < cols ? *(__global const float4*)(row + col) : (float4)-INFINITY;
#else
  return (float4)(col < cols ? row[col] : -INFINITY, col + 1 < cols ? row[col + 1] : -INFINITY,
                  col + 2 < cols ? row[col + 2] : -INFINITY,
                  col + 3 < cols ? row[col + 3] : -INFINITY);
#endif
}

inline void store_quad(__global float* row, int col, int cols, float4 quad) {
#if ALIGNED
  if (col < cols) *(__global float4*)(row + col) = quad;
#else
  if (col < cols) row[col] = quad.x;
  if (col + 1 < cols) row[col + 1] = quad.y;
  if (col + 2 < cols) row[col + 2] = quad.z;
  if (col + 3 < cols) row[col + 3] = quad.w;
#endif
}

typedef enum { LARGEST, SUM } Operation;

inline float combine(Operation operation, float a, float b) {
  return operation == SUM ? a + b : fmax(a, b);
}

inline float over_quad(Operation operation, float4 quad) {
  return combine(operation, combine(operation, quad.x, quad.y), combine(operation, quad.z, quad.w));
}

// Combines `mine` over a row's work-items, and gives each the result. Every call needs a `shared`
// of its own, of WG floats.
inline float over_row(Operation operation, float mine, __local float* shared) {
  const uint item = get_local_id(0), lane = item % LANES;
#if SHUFFLES
#pragma unroll
  for (int bits = 1; bits < LANES && bits < 32; bits *= 2) {
    mine = combine(operation, mine, swap_with_lane(mine, bits));
  }
#if LANES > 32
  if (item % 32 == 0) shared[item / 32] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  mine = shared[(item - lane) / 32 + lane % (LANES / 32)];
#pragma unroll
  for (int bits = 1; bits < LANES / 32; bits *= 2) {
    mine = combine(operation, mine, swap_with_lane(mine, bits));
  }
#endif
  return mine;
#else
  shared[item] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = LANES / 2; step > 0; step /= 2) {
    if (lane < step) shared[item] = combine(operation, shared[item], shared[item + step]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return shared[item - lane];
#endif
}
