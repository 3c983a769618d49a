// Each work-item moves one element. Also the reference.

__kernel void naive(__global const float* x, __global float* y, int rows, int cols) {
  const size_t col = get_global_id(0), row = get_global_id(1);
  if (row < rows && col < cols) y[col * rows + row] = x[row * cols + col];
}
