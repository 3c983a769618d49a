// Several blocks share each row. Each adds up its part with a tree in shared memory, and a second
// launch adds up the parts.
//
// BLOCK  threads in a block; a power of two
// PARTS  blocks for each row

template <int kThreads>
__global__ void partial_sums(const float* x, float* partial, int cols) {
  __shared__ float tree[kThreads];
  const size_t row = blockIdx.x;
  const int lane = threadIdx.x;
  float sum = 0;
  for (int col = blockIdx.y * kThreads + lane; col < cols; col += PARTS * kThreads) {
    sum += x[row * cols + col];
  }
  tree[lane] = sum;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (lane < step) tree[lane] += tree[lane + step];
  }
  if (lane == 0) partial[row * PARTS + blockIdx.y] = tree[0];
}

__global__ void finish(const float* partial, float* sums, int rows) {
  const size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int part = 0; part < PARTS; ++part) sum += partial[row * PARTS + part];
  sums[row] = sum;
}
