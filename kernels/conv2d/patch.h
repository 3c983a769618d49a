// A work-item's patch of the result: TY rows of four pixels, summed in registers.

#define SPAN (4 + TAPS - 1)  // The pixels of an image row that a patch depends on.

typedef struct {
  float weights[TAPS * TAPS];
  float4 sums[TY];
} Patch;

inline void start_patch(Patch* patch, __global const float* filter) {
#pragma unroll
  for (int t = 0; t < TAPS * TAPS; ++t) patch->weights[t] = filter[t];
#pragma unroll
  for (int r = 0; r < TY; ++r) patch->sums[r] = 0;
}

// Adds row `r` of the image, counted from the patch's first, to every sum that it bears on.
inline void add_row(Patch* patch, int r, const float* pixels) {
#pragma unroll
  for (int j = 0; j < TAPS; ++j) {
    const float4 quad = (float4)(pixels[j], pixels[j + 1], pixels[j + 2], pixels[j + 3]);
#pragma unroll
    for (int i = 0; i < TAPS; ++i) {
      if (0 <= r - i && r - i < TY) patch->sums[r - i] += quad * patch->weights[i * TAPS + j];
    }
  }
}

inline void store_row(__global float* result, int rows, int cols, int row, int col, float4 quad) {
  const int count = row < rows ? cols - col : 0;
  __global float* to = result + (size_t)row * cols + col;
#if ALIGNED
  if (count > 0) *(__global float4*)to = quad;
#else
  if (count > 0) to[0] = quad.x;
  if (count > 1) to[1] = quad.y;
  if (count > 2) to[2] = quad.z;
  if (count > 3) to[3] = quad.w;
#endif
}
