// One thread adds up one row.
__global__ void serial(const float* x, float* sums, int rows, int cols) {
  const size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[row * cols + col];
  sums[row] = sum;
}
