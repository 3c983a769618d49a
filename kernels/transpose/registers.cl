// Each work-item turns 4 x 4 blocks over in registers, with no local memory and no barrier.
//
// WG_X, WG_Y  a work-group's extent down x and along it, in work-items
// BLOCKS      a work-item's blocks, one below another in x
// ALIGNED     whether both sizes are multiples of four, so that accesses can be 16 bytes wide

#if ALIGNED
#define LOAD(p) (*(__global const float4*)(p))
#define STORE(p, quad) (*(__global float4*)(p) = (quad))
#else
#define LOAD(p) vload4(0, p)
#define STORE(p, quad) vstore4(quad, 0, p)
#endif

__kernel void registers(__global const float* restrict x, __global float* restrict y, int rows,
                        int cols) {
  const size_t first_row = get_global_id(0) * (4 * BLOCKS), col = get_global_id(1) * 4;
  const size_t x_pitch = cols, y_pitch = rows;
  if (first_row + 4 * BLOCKS > rows || col + 4 > cols) {
    for (size_t j = col; j < min(col + 4, x_pitch); ++j) {
      for (size_t i = first_row; i < min(first_row + 4 * BLOCKS, y_pitch); ++i) {
        y[j * y_pitch + i] = x[i * x_pitch + j];
      }
    }
    return;
  }
#pragma unroll
  for (int block = 0; block < BLOCKS; ++block) {
    __global const float* from = x + (first_row + 4 * block) * x_pitch + col;
    __global float* to = y + col * y_pitch + first_row + 4 * block;
    const float4 a = LOAD(from), b = LOAD(from + x_pitch);
    const float4 c = LOAD(from + 2 * x_pitch), d = LOAD(from + 3 * x_pitch);
    STORE(to, (float4)(a.x, b.x, c.x, d.x));
    STORE(to + y_pitch, (float4)(a.y, b.y, c.y, d.y));
    STORE(to + 2 * y_pitch, (float4)(a.z, b.z, c.z, d.z));
    STORE(to + 3 * y_pitch, (float4)(a.w, b.w, c.w, d.w));
  }
}
