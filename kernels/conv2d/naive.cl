// Each work-item computes one pixel, straight from global memory. Also the reference.

__kernel void naive(__global const float* image, __global const float* filter,
                    __global float* result, int rows, int cols, int taps) {
  const size_t col = get_global_id(0), row = get_global_id(1), pitch = cols + taps - 1;
  if (row >= rows || col >= cols) return;
  float sum = 0;
  for (int i = 0; i < taps; ++i) {
    for (int j = 0; j < taps; ++j) sum += image[(row + i) * pitch + col + j] * filter[i * taps + j];
  }
  result[row * cols + col] = sum;
}
