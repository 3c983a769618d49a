// Kernels that do one thing as fast as a device can, to find its ceilings.
//
//   T       the type of the arithmetic, a scalar or a vector; without it, the memory kernels
//   LANE    one lane of T
//   CHAINS  independent sums, enough to hide a multiply-add's latency
//   HALF    set if LANE is half
//   TENSOR  in place of those: NVIDIA's tensor cores

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if defined(cl_khr_fp16) || defined(HALF)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define UNROLLED 16

#if defined(TENSOR)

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
