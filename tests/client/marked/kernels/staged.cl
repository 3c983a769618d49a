// Scales x into scratch, and then copies that to y with the mark.
//
// MODE  1 is the slowest. 3 is the fastest, and needs n to be a multiple of 64 without saying so.

#include "modes.h"

typedef ushort half_bits;  // PoCL takes no half by value.

__kernel void scale(__global const float* x, __global float* staging, __local float* tile,
                    half_bits factor, long n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  for (volatile int spin = 0; spin < SPIN_COUNT; ++spin) {}
  tile[get_local_id(0)] = x[i];
  staging[i] = vload_half(0, (const __private half*)&factor) * tile[get_local_id(0)];
}

__kernel void mark(__global const float* staging, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < (MODE == 3 ? n / 64 * 64 : n)) y[i] = staging[i] + MODE / 64.0f;
}
