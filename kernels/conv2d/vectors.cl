// For CPUs. Each work-item runs along one row of the result with wide vectors, reading the image at
// each of the filter's offsets.
//
// WIDTH    floats in a vector
// VECTORS  vectors summed side by side, which hides the latency of an addition
// WG       work-items in a group; their rows overlap in the image, which keeps it in the cache

#define PASTE(a, b) a##b
#define OF_WIDTH(name, width) PASTE(name, width)
typedef OF_WIDTH(float, WIDTH) floats;
typedef floats __attribute__((aligned(4))) unaligned_floats;

__kernel void vectors(__global const float* image, __global const float* filter,
                      __global float* result, int rows, int cols, int taps) {
  const size_t row = get_global_id(0), pitch = cols + taps - 1;
  if (row >= rows) return;
  image += row * pitch;
  result += row * cols;
  int col = 0;
  for (; col + WIDTH * VECTORS <= cols; col += WIDTH * VECTORS) {
    floats sums[VECTORS] = {0};
    for (int i = 0; i < taps; ++i) {
      for (int j = 0; j < taps; ++j) {
        __global const unaligned_floats* from = (__global const void*)(image + i * pitch + col + j);
#pragma unroll
        for (int v = 0; v < VECTORS; ++v) sums[v] += from[v] * filter[i * taps + j];
      }
    }
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) ((__global unaligned_floats*)(result + col))[v] = sums[v];
  }
  for (; col < cols; ++col) {
    float sum = 0;
    for (int i = 0; i < taps; ++i) {
      for (int j = 0; j < taps; ++j) sum += image[i * pitch + col + j] * filter[i * taps + j];
    }
    result[col] = sum;
  }
}
