// Counter-based random numbers: each depends only on the seed, the call and the element's index,
// so a buffer holds the same data however its elements are shared between threads.

#ifndef HONE_CORE_EXPR_RANDOM_H_
#define HONE_CORE_EXPR_RANDOM_H_

#include <cstdint>

namespace hone::expr {

// Returns output number `counter` of the SplitMix64 generator that is seeded with `key`.
inline uint64_t RandomBits(uint64_t key, uint64_t counter) {
  uint64_t z = key + (counter + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

// Returns a number in [low, high).
inline double Uniform(uint64_t bits, double low, double high) {
  return low + (high - low) * (static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53);
}

// Returns an integer in [low, high]. Requires low <= high.
inline int64_t Randint(uint64_t bits, int64_t low, int64_t high) {
  const __uint128_t span =
      __uint128_t{static_cast<uint64_t>(high) - static_cast<uint64_t>(low)} + 1;
  return static_cast<int64_t>(static_cast<uint64_t>(low) +
                              static_cast<uint64_t>(bits * span >> 64));
}

double Normal(uint64_t bits, double mean, double deviation);

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_RANDOM_H_
