// The kernels with which a worker prepares and compares buffers on the device. Each work-group takes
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

#define ALL_ONES ((BITS)~(BITS)0)
#define MAGNITUDE_BITS ((BITS)(ALL_ONES >> 1))
#define EXPONENT_ONE ((BITS)1 << MANTISSA)
#define INFINITY_BITS ((BITS)(MAGNITUDE_BITS & ~(EXPONENT_ONE - 1)))
#define LARGEST ((BITS)(MANTISSA ? INFINITY_BITS - 1 : MAGNITUDE_BITS))
#define LOWEST ((BITS)(~MAGNITUDE_BITS | (MANTISSA ? LARGEST : 0)))

// A GPU has enough work-items to hide its latency, and unrolling only slows the build.
#if GROUP > 1
#define LOOP_HINT _Pragma("unroll 1")
#else
#define LOOP_HINT
#endif

#define FOR_EACH(i, n)                                                       \
  const ulong share = (n / (get_num_groups(0) * GROUP) + 1) * GROUP;         \
  const ulong end = min(n, (ulong)(get_group_id(0) + 1) * share);            \
  LOOP_HINT for (ulong i = get_group_id(0) * share + get_local_id(0); i < end; i += GROUP)

ulong scramble(ulong z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ul;
  return z ^ (z >> 27);
}

// Random bits that cannot pass for `wanted`. Floats are a mix of NaN and huge numbers, because
// multiplying by zero hides the one and fmax hides the other.
BITS garbage(ulong noise, BITS wanted) {
#if MANTISSA
  wanted &= MAGNITUDE_BITS;
  const bool use_nan = wanted <= INFINITY_BITS &&
                       (wanted >= INFINITY_BITS - 3 * EXPONENT_ONE || (noise >> 57 & 1));
  return use_nan ? (BITS)noise | INFINITY_BITS | EXPONENT_ONE >> 1
                 : ((BITS)noise | INFINITY_BITS) & ~EXPONENT_ONE;
#else
  return (BITS)noise + (wanted == (BITS)noise);
#endif
}

// Fills `out` with values other than those of `want`, which may be null. In five successive rounds
// each element is garbage, and each extreme of its bits as a signed and as an unsigned number, so
// that a minimum or a maximum which nothing resets goes wrong. Element 0 starts with garbage.
__kernel void poison(__global BITS* out, __global const BITS* want, ulong n, ulong seed,
                     uint round) {
  FOR_EACH(i, n) {
    const ulong noise = scramble((seed + i) * 0x9E3779B97F4A7C15ul);
    const uint kind = (((uint)i * 0x9E3779B9u >> 8) + round) % 5;
    const BITS wanted = want ? want[i] : 1;
    const BITS extreme = kind == 1 ? 0 : kind == 2 ? LARGEST : kind == 3 ? ALL_ONES : LOWEST;
    const bool both_nan = MANTISSA && kind == 3 && (wanted & MAGNITUDE_BITS) > INFINITY_BITS;
    const bool both_zero = kind == 1 && (MANTISSA ? wanted & MAGNITUDE_BITS : wanted) == 0;
    const bool use_garbage = kind == 0 || both_nan || extreme == wanted;
    out[i] = both_zero ? LOWEST : use_garbage ? garbage(noise, wanted) : extreme;
  }
}

#if MANTISSA == 23 && defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// Gives the very same numbers as core/expr/random.h.
__kernel void fill_uniform(__global float* out, ulong n, ulong key, double low, double high) {
#pragma OPENCL FP_CONTRACT OFF
  FOR_EACH(i, n) {
    const ulong z = scramble(key + (i + 1) * 0x9E3779B97F4A7C15ul) * 0x94D049BB133111EBul;
    out[i] = (float)(low + (high - low) * ((double)(long)((z ^ (z >> 31)) >> 11) * 0x1p-53));
  }
}
#endif

// Leaves NaN or huge numbers, whatever their width, in the local memory that later groups will get.
__kernel void poison_local(volatile __local uint* memory, uint count, ulong seed) {
  LOOP_HINT for (uint i = get_local_id(0); i < count; i += GROUP) {
    memory[i] = (uint)scramble(seed + i) | 0x7E007E00;
  }
}

__kernel void exchange(__global BITS* a, __global BITS* b, ulong n) {
  FOR_EACH(i, n) {
    const BITS held = a[i];
    a[i] = b[i];
    b[i] = held;
  }
}

// As runtime::Tolerance, which explains them.
typedef struct {
  real atol, rtol, tiny_limit, tiny_atol, change_atol, change_rtol, least_rtol, few_ulps, median;
  real keeps_untouched;
} tolerance;

real allowance(tolerance t, real want) {
  const real size = fabs(want);
  return (size < t.tiny_limit ? t.tiny_atol : t.atol) + t.rtol * size;
}

// As runtime::Comparison.
#define COMPARE_BITS 0
#define COMPARE_VALUES 1
#define COMPARE_ZEROS 2
#define COMPARE_DOUBLED 3

// Leaves in `found`, for each group: the number of bad elements, the number that are more than a
// few ulps off, the first bad one's index, and the bits of the worst error and of the worst error
// over its tolerance. `initial` is null unless the tolerance needs it.
__kernel void compare(__global const BITS* got, __global const BITS* want,
                      __global const BITS* initial, ulong n, int mode, tolerance t,
                      __global ulong* found) {
  ulong bad = 0, far = 0, first = ULONG_MAX;
  real worst = 0, worst_ratio = 0;
  FOR_EACH(i, n) {
    if (mode != COMPARE_DOUBLED && (mode == COMPARE_ZEROS ? 0 : got[i]) == want[i]) continue;
#if MANTISSA
    if (t.keeps_untouched && initial[i] == want[i]) {
      if (mode != COMPARE_VALUES) continue;
      ++far;
      worst = worst_ratio = INFINITY;
    } else if (mode != COMPARE_BITS) {
      const real y = LOAD(want, i);
      const real x = mode == COMPARE_VALUES  ? LOAD(got, i)
                     : mode == COMPARE_ZEROS ? 0
                     : fabs(y) <= t.median   ? 2 * y
                                             : y;
      if (x == y || (isnan(x) && isnan(y))) continue;
      const bool finite = isfinite(x) && isfinite(y);
      const real error = finite ? fabs(x - y) : INFINITY;
      real allowed = allowance(t, y);
      // fmin() passes over the NaN of an element that had no value to change.
      if (initial && !t.keeps_untouched) {
        allowed = fmin(allowed, t.change_atol + t.change_rtol * fabs(y - LOAD(initial, i)));
      }
      allowed = finite ? fmax(allowed, t.least_rtol * fabs(y)) : 0;
      far += !finite || error > t.few_ulps * fabs(y);
      worst = max(worst, error);
      if (error > worst_ratio * allowed) worst_ratio = error / allowed;
      if (error <= allowed) continue;
      if (!finite) worst_ratio = INFINITY;
    }
#else
    ++far;
#endif
    first = min(first, i);
    ++bad;
  }

  __local ulong shared[5][GROUP];
  const int lane = get_local_id(0);
  shared[0][lane] = bad;
  shared[1][lane] = far;
  shared[2][lane] = first;
  shared[3][lane] = AS_BITS(worst);  // Floats that are not negative order as their bits do.
  shared[4][lane] = AS_BITS(worst_ratio);
  LOOP_HINT for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) {
      shared[0][lane] += shared[0][lane + step];
      shared[1][lane] += shared[1][lane + step];
      shared[2][lane] = min(shared[2][lane], shared[2][lane + step]);
      shared[3][lane] = max(shared[3][lane], shared[3][lane + step]);
      shared[4][lane] = max(shared[4][lane], shared[4][lane + step]);
    }
  }
  if (lane == 0) {
    for (int k = 0; k < 5; ++k) found[5 * get_group_id(0) + k] = shared[k][0];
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
