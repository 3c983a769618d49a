// Kernels that do one thing as fast as a GPU can, to find its ceilings.

typedef unsigned long long u64;

constexpr int kChains = 8;  // Independent sums, enough to hide a multiply-add's latency.
constexpr int kUnrolled = 16;

#define FOR_EACH(i, n) \
  for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (u64)gridDim.x * blockDim.x)

// Memory that compresses would seem faster than it is.
__global__ void scramble(uint4* x, uint4* y, u64 count) {
  FOR_EACH(i, count) {
    const unsigned bits = (unsigned)i * 0x9E3779B9u, mixed = (bits ^ bits >> 15) * 0x85EBCA6Bu;
    x[i] = y[i] = uint4{bits, mixed, mixed * bits, mixed * mixed};
  }
}

__global__ void read_all(const uint4* __restrict__ x, uint4* y, u64 count) {
  unsigned sum = 0;
#pragma unroll 4
  FOR_EACH(i, count) {
    const uint4 each = x[i];
    sum += each.x ^ each.y ^ each.z ^ each.w;
  }
  if (sum == 1) y[0].x = sum;
}

__global__ void copy_all(const uint4* __restrict__ x, uint4* __restrict__ y, u64 count) {
#pragma unroll 4
  FOR_EACH(i, count) y[i] = x[i];
}

// Each does kChains * kUnrolled of its operation in a step.
template <typename Sum, typename Operation>
__device__ void Repeat(Sum* out, int steps, Operation operation) {
  Sum* const own = out + (blockIdx.x * blockDim.x + threadIdx.x) * kChains;
  Sum sums[kChains];
  for (int c = 0; c < kChains; ++c) sums[c] = own[c];
#pragma unroll 2
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int k = 0; k < kUnrolled * kChains; ++k) operation(sums[k % kChains]);
  }
  for (int c = 0; c < kChains; ++c) own[c] = sums[c];
}

__global__ void in_floats(float* out, int steps, float x) {
  Repeat(out, steps, [x](float& sum) { sum = sum * x + x; });
}

__global__ void in_doubles(double* out, int steps, float x) {
  Repeat(out, steps, [x = (double)x](double& sum) { sum = sum * x + x; });
}

#if __CUDA_ARCH__ >= 800
__global__ void in_halves(unsigned* out, int steps, float x) {
  Repeat(out, steps, [pair = __float_as_uint(x)](unsigned& sums) {
    asm volatile("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(sums) : "r"(pair));
  });
}

__global__ void in_tensor_cores(float4* out, int steps, float x) {
  Repeat(out, steps, [pair = __float_as_uint(x) + threadIdx.x](float4& sums) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                 : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w) : "r"(pair));
  });
}
#endif
