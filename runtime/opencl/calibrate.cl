// Kernels that do one thing as fast as a device can, to find its ceilings.
//
//   T       the type of the arithmetic, a scalar or a vector; without it, the memory kernels
//   LANE    one lane of T
//   CHAINS  independent sums, enough to hide a multiply-add's latency
//   HALF    set if LANE is half
//   TENSOR  in place of those: NVIDIA's tensor cores
//   WGMMA   in place of those: Hopper's, with the target sm_90a

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if defined(cl_khr_fp16) || defined(HALF)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define UNROLLED 16

#if defined(WGMMA)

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

// Each 128 work-items multiply 64 x 16 by 16 x 256 halves. Both lie in one panel of 256 rows of 128
// bytes, which starts at a multiple of 1,024.
__kernel void arithmetic(__global float* out, int steps, float x, float y) {
  __local uint halves[(256 * 128 + 1024) / 4];
  for (int k = get_local_id(0); k < sizeof halves / 4; k += get_local_size(0)) {
    halves[k] = as_uint(x);
  }
  asm volatile(HONE_SM_90A "fence.proxy.async.shared::cta;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  // The 128-byte swizzle, the distance between runs of eight rows, and the address, in 16 bytes.
  const uint start = ((uint)(size_t)halves + 1023) / 1024 * 1024;
  const ulong panel = 1UL << 62 | 64UL << 32 | 1 << 16 | start / 16 % (1 << 14);
  float sums[128] = {0}, total = 0;
  for (int step = 0; step < steps * CHAINS; ++step) {
    asm volatile(HONE_SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    #pragma unroll
    for (int k = 0; k < UNROLLED; ++k) {
      asm volatile(HONE_SM_90A PRODUCT : SUMS_64(0), SUMS_64(64) : "l"(panel) : "memory");
    }
    asm volatile(HONE_SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile(HONE_SM_90A "wgmma.wait_group.sync.aligned 0;"
                 : SUMS_64(0), SUMS_64(64) : : "memory");
  }
  #pragma unroll
  for (int k = 0; k < 128; ++k) total += sums[k];
  out[get_global_id(0)] = total;
}

#elif defined(TENSOR)

__kernel void arithmetic(__global float* out, int steps, float x, float y) {
  float sums[CHAINS][4] = {{0}}, total = 0;
  const uint a = as_uint(x) + get_global_id(0), b = as_uint(y) + get_global_id(0);
  for (int step = 0; step < steps * UNROLLED; ++step) {
    #pragma unroll
    for (int c = 0; c < CHAINS; ++c) {
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                   "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%5, %5}, {%0, %1, %2, %3};"
                   : "+f"(sums[c][0]), "+f"(sums[c][1]), "+f"(sums[c][2]), "+f"(sums[c][3])
                   : "r"(a), "r"(b + c));
    }
  }
  #pragma unroll
  for (int k = 0; k < 4 * CHAINS; ++k) total += sums[k / 4][k % 4];
  out[get_global_id(0)] = total;
}

#elif defined(T)

__kernel void arithmetic(__global T* out, int steps, float x, float y) {
  // The lanes differ, or a compiler would work out one and copy it.
  const T start = out[get_global_id(0)], scale = (T)((LANE)x), shift = (T)((LANE)y);
  T sums[CHAINS];
  #pragma unroll
  for (int c = 0; c < CHAINS; ++c) sums[c] = start + (T)((LANE)c);
  #pragma unroll 2
  for (int step = 0; step < steps; ++step) {
    #pragma unroll
    for (int k = 0; k < UNROLLED * CHAINS; ++k) sums[k % CHAINS] = sums[k % CHAINS] * scale + shift;
  }
  #pragma unroll
  for (int c = 1; c < CHAINS; ++c) sums[0] += sums[c];
  out[get_global_id(0)] = sums[0];
}

#else

// Memory that compresses would seem faster than it is.
__kernel void scramble(__global uint4* x, __global uint4* y, long count, int in_runs) {
  for (long i = get_global_id(0); i < count; i += get_global_size(0)) {
    const uint4 bits = ((uint4)(0, 1, 2, 3) + (uint)i * 4) * 0x9E3779B9u;
    x[i] = y[i] = (bits ^ bits >> 15) * 0x85EBCA6Bu;
  }
}

// A GPU's work-items take turns through the buffer; a CPU's each take one run of it.
#define FOR_EACH(i, BODY)                                                        \
  if (in_runs) {                                                                 \
    const long run = count / get_global_size(0), first = get_global_id(0) * run; \
    for (long i = first; i < first + run; ++i) BODY;                             \
  } else {                                                                       \
    _Pragma("unroll 4")                                                          \
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) BODY;    \
  }

__kernel void read_all(__global const uint4* x, __global uint4* y, long count, int in_runs) {
  uint4 sum = 0;
  FOR_EACH(i, sum += x[i])
  if (sum.x == 1 && sum.y == 2 && sum.z == 3 && sum.w == 4) y[0] = sum;
}

__kernel void copy_all(__global const uint4* restrict x, __global uint4* restrict y, long count,
                       int in_runs) {
  FOR_EACH(i, y[i] = x[i])
}

#endif
