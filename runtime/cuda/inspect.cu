// The kernels with which a worker prepares and compares buffers on the GPU. They do what those of
// the OpenCL back end do, for more formats.
//
// BITS          the unsigned integer type that is as wide as an element
// EXPONENT      for floating-point elements, the number of bits of the exponent; else 0
// FRACTION      likewise for the fraction
// HAS_INFINITY  if 0, the largest exponent holds numbers too, and NaN is all ones

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
#if FRACTION == 52
typedef double real;
#else
typedef float real;
#endif

constexpr BITS kAllOnes = (BITS)~(BITS)0;
constexpr BITS kMagnitude = kAllOnes >> 1;
constexpr BITS kExponentOne = (BITS)1 << FRACTION;
// The least magnitude that is not a finite number.
constexpr BITS kOverflow = HAS_INFINITY ? kMagnitude & ~(kExponentOne - 1) : kMagnitude;
constexpr BITS kLargest = EXPONENT ? kOverflow - 1 : kMagnitude;
constexpr BITS kLowest = (BITS)(~kMagnitude | (EXPONENT ? kLargest : 0));

#define FOR_EACH(i, n) \
  for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (u64)gridDim.x * blockDim.x)

__device__ u64 Scramble(u64 z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  return z ^ (z >> 27);
}

__device__ bool IsNan(BITS bits) { return EXPONENT && (bits & kMagnitude) >= kOverflow + HAS_INFINITY; }

#if FRACTION == 52
__device__ real Decode(BITS bits) { return __longlong_as_double(bits); }
__device__ u64 Ordered(real x) { return __double_as_longlong(x); }
#else
// A narrow float's bits, moved to their places in a wide one, differ from it only in the bias.
__device__ real Decode(BITS bits) {
  if (FRACTION == 23 || !EXPONENT) return __uint_as_float(bits);
  const unsigned magnitude = bits & kMagnitude;
  const float rebias = __uint_as_float((255u - (1u << EXPONENT) / 2) << 23);
  const float size = IsNan(bits)              ? NAN
                     : magnitude == kOverflow ? INFINITY
                                              : __uint_as_float(magnitude << (23 - FRACTION)) * rebias;
  return bits == magnitude ? size : -size;
}
// Floats that are not negative order as their bits do.
__device__ u64 Ordered(real x) { return __float_as_uint(x); }
#endif

// Random bits that cannot pass for `wanted`. Floats are a mix of NaN and huge numbers, because
// multiplying by zero hides the one and fmax hides the other.
__device__ BITS Garbage(u64 noise, BITS wanted) {
  if (!EXPONENT) return (BITS)noise + (wanted == (BITS)noise);
  const BITS top = kMagnitude & ~(kExponentOne - 1);
  const bool is_huge = (wanted & kMagnitude) >= (BITS)(top - 3 * kExponentOne);
  if (!IsNan(wanted) && (is_huge || (noise >> 57 & 1))) return (BITS)noise | kOverflow | kExponentOne >> 1;
  return ((BITS)noise | top) & ~kExponentOne;
}

// Fills `out` with values other than those of `want`, which may be null. In five successive rounds
// each element is garbage, and each extreme of its bits as a signed and as an unsigned number.
__global__ void poison(BITS* out, const BITS* want, u64 n, u64 seed, unsigned round) {
  FOR_EACH(i, n) {
    const u64 noise = Scramble((seed + i) * 0x9E3779B97F4A7C15ull);
    const unsigned kind = (((unsigned)i * 0x9E3779B9u >> 8) + round) % 5;
    const BITS wanted = want ? want[i] : 1;
    const BITS extreme = kind == 1 ? 0 : kind == 2 ? kLargest : kind == 3 ? kAllOnes : kLowest;
    const bool both_zero = kind == 1 && (EXPONENT ? wanted & kMagnitude : wanted) == 0;
    const bool use_garbage = kind == 0 || (kind == 3 && IsNan(wanted)) || extreme == wanted;
    out[i] = both_zero ? kLowest : use_garbage ? Garbage(noise, wanted) : extreme;
  }
}

// Gives the very same numbers as core/expr/random.h, as floats or as bfloat16. The intrinsics keep
// the compiler from fusing the product with the sum.
__global__ void fill_uniform(BITS* out, u64 n, u64 key, double low, double high) {
  FOR_EACH(i, n) {
    const u64 z = Scramble(key + (i + 1) * 0x9E3779B97F4A7C15ull) * 0x94D049BB133111EBull;
    const double unit = (double)((z ^ (z >> 31)) >> 11) / (double)(1ull << 53);
    const unsigned bits = __float_as_uint((float)__dadd_rn(low, __dmul_rn(high - low, unit)));
    out[i] = (BITS)(FRACTION == 23 ? bits : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  }
}

// Leaves NaN or huge numbers, whatever their width, in the shared memory that later blocks will get.
__global__ void poison_shared(unsigned count, u64 seed) {
  extern __shared__ unsigned memory[];
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    ((volatile unsigned*)memory)[i] = (unsigned)Scramble(seed + i) | 0x7E787E78;
  }
}

__global__ void exchange(BITS* a, BITS* b, u64 n) {
  FOR_EACH(i, n) {
    const BITS held = a[i];
    a[i] = b[i];
    b[i] = held;
  }
}

// As runtime::Tolerance, which explains them.
struct Tolerance {
  real atol, rtol, tiny_limit, tiny_atol, change_atol, change_rtol, least_rtol, few_ulps, median;
  real keeps_untouched;
};

// As runtime::CompareMode.
enum Mode { kBits, kValues, kZeros, kDoubled };

// Adds to `found`, which starts as zeros: the number of bad elements, the number that are more than
// a few ulps off, the complement of the first bad one's index, and the bits of the worst error and
// of the worst error over its tolerance. `initial` is null unless the tolerance needs it.
__global__ void compare(const BITS* got, const BITS* want, const BITS* initial, u64 n, int mode,
                        Tolerance t, u64* found) {
  u64 bad = 0, far = 0, first = ~0ull;
  real worst = 0, worst_ratio = 0;
  FOR_EACH(i, n) {
    if (mode != kDoubled && (mode == kZeros ? 0 : got[i]) == want[i]) continue;
    if (!EXPONENT) {
      ++far;
    } else if (t.keeps_untouched && initial[i] == want[i]) {
      if (mode != kValues) continue;
      ++far;
      worst = worst_ratio = INFINITY;
    } else if (mode != kBits) {
      const real y = Decode(want[i]), size = fabs(y);
      const real x = mode == kValues ? Decode(got[i]) : mode == kZeros ? 0 : size <= t.median ? 2 * y : y;
      if (x == y || (isnan(x) && isnan(y))) continue;
      const bool finite = isfinite(x) && isfinite(y);
      const real error = finite ? fabs(x - y) : INFINITY;
      real allowed = (size < t.tiny_limit ? t.tiny_atol : t.atol) + t.rtol * size;
      // fmin() passes over the NaN of an element that had no value to change.
      if (initial && !t.keeps_untouched) {
        allowed = fmin(allowed, t.change_atol + t.change_rtol * fabs(y - Decode(initial[i])));
      }
      allowed = finite ? fmax(allowed, t.least_rtol * size) : 0;
      far += !finite || error > t.few_ulps * size;
      worst = fmax(worst, error);
      if (error > worst_ratio * allowed) worst_ratio = error / allowed;
      if (error <= allowed) continue;
      if (!finite) worst_ratio = INFINITY;
    }
    if (i < first) first = i;
    ++bad;
  }

  __shared__ u64 in_block[5];
  if (threadIdx.x < 5) in_block[threadIdx.x] = 0;
  __syncthreads();
  const u64 own[5] = {bad, far, ~first, Ordered(worst), Ordered(worst_ratio)};
  for (int k = 0; k < 5; ++k) {
    if (own[k] != 0) k < 2 ? atomicAdd(&in_block[k], own[k]) : atomicMax(&in_block[k], own[k]);
  }
  __syncthreads();
  const unsigned k = threadIdx.x;
  if (k < 5) k < 2 ? atomicAdd(&found[k], in_block[k]) : atomicMax(&found[k], in_block[k]);
}

// Adds a hash of the contents to `sum`.
__global__ void checksum(const BITS* data, u64 n, unsigned* sum) {
  unsigned own = 0;
  FOR_EACH(i, n) own += Scramble(data[i] + i * 0x9E3779B97F4A7C15ull) >> 32;
  atomicAdd(sum, own);
}

// Reads a word from every 32 bytes of `zeros`. Reading leaves the caches clean; writing would
// leave them dirty, and the next kernel would pay for the write-back.
__global__ void flush(unsigned* zeros, u64 n) {
  unsigned seen = 0;
  FOR_EACH(i, n) seen |= zeros[8 * i];
  if (seen) zeros[0] = 0;
}
