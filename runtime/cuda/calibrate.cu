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

#ifdef WGMMA
// `wgmma` names every sum: TEN(4) is "%40, " to "%49, ", and SUMS_16(0) binds the first 16.
#define FIVE(t, a, b, c, d, e) "%" #t #a ", %" #t #b ", %" #t #c ", %" #t #d ", %" #t #e ", "
#define TEN(t) FIVE(t, 0, 1, 2, 3, 4) FIVE(t, 5, 6, 7, 8, 9)
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)
#define PRODUCT                                                                            \
  "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) \
  TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)                                       \
  "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %128, 1, 1, 1, 0, 0;"

// Each 128 threads multiply 64 x 16 by 16 x 256 halves. Both lie in one panel of 256 rows of 128
// bytes, which starts at a multiple of 1,024.
__global__ void in_warp_groups(float* out, int steps, float x) {
  __shared__ unsigned halves[(256 * 128 + 1024) / 4];
  for (int k = threadIdx.x; k < sizeof halves / 4; k += blockDim.x) halves[k] = __float_as_uint(x);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  // The 128-byte swizzle, the distance between runs of eight rows, and the address, in 16 bytes.
  const unsigned start = ((unsigned)__cvta_generic_to_shared(halves) + 1023) / 1024 * 1024;
  const u64 panel = 1ULL << 62 | 64ULL << 32 | 1 << 16 | start / 16 % (1 << 14);
  float sums[128] = {}, total = 0;
  for (int step = 0; step < steps * kChains; ++step) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < kUnrolled; ++k) {
      asm volatile(PRODUCT : SUMS_64(0), SUMS_64(64) : "l"(panel) : "memory");
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS_64(0), SUMS_64(64) : : "memory");
  }
#pragma unroll
  for (int k = 0; k < 128; ++k) total += sums[k];
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
#endif
