// The kernels with which a worker prepares and judges buffers on the device. Each work-group takes
// one contiguous share, which suits a GPU with large groups and a CPU with groups of one.
//
// BITS      the unsigned integer type that is as wide as an element
// MANTISSA  for floating-point elements, the number of mantissa bits: 10, 23 or 52
// GROUP     the work-group size

#if MANTISSA == 52
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#define AS_BITS as_ulong
#define LOAD(p, i) as_double(p[i])
#else
typedef float real;
#define AS_BITS as_uint
#if MANTISSA == 23
#define LOAD(p, i) as_float(p[i])
#else
#define LOAD(p, i) vload_half(i, (__global const half*)p)
#endif
#endif

#define FOR_EACH(i, n)                                                       \
  const ulong share = (n / (get_num_groups(0) * GROUP) + 1) * GROUP;         \
  const ulong end = min(n, (ulong)(get_group_id(0) + 1) * share);            \
  for (ulong i = get_group_id(0) * share + get_local_id(0); i < end; i += GROUP)

ulong scramble(ulong z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ul;
  return z ^ (z >> 27);
}

// Fills `out` with values that cannot pass for `want`, which may be null. Floats are a mix of NaN
// and huge numbers, because multiplying by zero hides the one and fmax hides the other.
__kernel void poison(__global BITS* out, __global const BITS* want, ulong n, ulong seed) {
  FOR_EACH(i, n) {
    const ulong noise = scramble((seed + i) * 0x9E3779B97F4A7C15ul);
#if MANTISSA
    const BITS one = (BITS)1 << MANTISSA;
    const BITS magnitude = (BITS)~(BITS)0 >> 1;
    const BITS infinity = magnitude & ~(one - 1);
    const BITS wanted = want ? want[i] & magnitude : 0;
    const bool use_nan = wanted <= infinity && (wanted >= infinity - 3 * one || (noise >> 57 & 1));
    out[i] = use_nan ? (BITS)noise | infinity | one >> 1 : ((BITS)noise | infinity) & ~one;
#else
    out[i] = (BITS)noise + (want && want[i] == (BITS)noise);
#endif
  }
}

// Leaves in `found`, for each group: the number of bad elements, the first one's index, and the
// bits of the worst error and of the worst error over its tolerance.
__kernel void compare(__global const BITS* got, __global const BITS* want, ulong n, int exact,
                      real atol, real rtol, __global ulong* found) {
  ulong bad = 0, first = ULONG_MAX;
  real worst = 0, worst_ratio = 0;
  FOR_EACH(i, n) {
    if (got[i] == want[i]) continue;
#if MANTISSA
    if (!exact) {
      const real x = LOAD(got, i), y = LOAD(want, i);
      if (isnan(x) && isnan(y)) continue;
      const bool finite = isfinite(x) && isfinite(y);
      const real error = finite ? fabs(x - y) : INFINITY;
      const real tolerance = finite ? atol + rtol * fabs(y) : 0;
      worst = max(worst, error);
      if (error > worst_ratio * tolerance) worst_ratio = error / tolerance;
      if (error <= tolerance) continue;
      if (!finite) worst_ratio = INFINITY;
    }
#endif
    first = min(first, i);
    ++bad;
  }

  __local ulong shared[4][GROUP];
  const int lane = get_local_id(0);
  shared[0][lane] = bad;
  shared[1][lane] = first;
  shared[2][lane] = AS_BITS(worst);  // Floats that are not negative order as their bits do.
  shared[3][lane] = AS_BITS(worst_ratio);
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) {
      shared[0][lane] += shared[0][lane + step];
      shared[1][lane] = min(shared[1][lane], shared[1][lane + step]);
      shared[2][lane] = max(shared[2][lane], shared[2][lane + step]);
      shared[3][lane] = max(shared[3][lane], shared[3][lane + step]);
    }
  }
  if (lane == 0) {
    for (int k = 0; k < 4; ++k) found[4 * get_group_id(0) + k] = shared[k][0];
  }
}

// Adds a hash of the contents to `sum`.
__kernel void checksum(__global const BITS* data, ulong n, __global uint* sum) {
  uint mine = 0;
  FOR_EACH(i, n) mine += scramble(data[i] + i * 0x9E3779B97F4A7C15ul) >> 32;
  atomic_add(sum, mine);
}

// Reads a word from every 32 bytes of `zeros`. Reading leaves the caches clean; writing would
// leave them dirty, and the next kernel would pay for the write-back.
__kernel void flush(__global uint* zeros, ulong n) {
  uint seen = 0;
  FOR_EACH(i, n) seen |= zeros[8 * i];
  if (seen) zeros[0] = 0;
}
