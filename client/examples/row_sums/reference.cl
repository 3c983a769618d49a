// One work-item adds up one row.
__kernel void serial(__global const float* x, __global float* sums, int rows, int cols) {
  const size_t row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[row * cols + col];
  sums[row] = sum;
}
