// A Tolerance as every back end's comparing kernel takes it, and an error as that gives it.

#ifndef HONE_RUNTIME_TOLERANCE_TERMS_H_
#define HONE_RUNTIME_TOLERANCE_TERMS_H_

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/backend.h"

namespace hone::runtime {

// The members of the kernels' struct Tolerance, in its order and in the type that they compute in.
template <typename Real>
auto TermsOf(const Tolerance& tolerance) {
  const std::array terms = {tolerance.atol,        tolerance.rtol,
                            tolerance.tiny_limit,  tolerance.tiny_atol,
                            tolerance.change_atol, tolerance.change_rtol,
                            tolerance.least_rtol,  tolerance.few_ulps,
                            tolerance.median,      tolerance.keeps_untouched ? 1.0 : 0.0};
  std::array<Real, terms.size()> converted{};
  std::ranges::copy(terms, converted.begin());
  return converted;
}

// Reads an error that a kernel has left as the bits of a double, if `wide`, or else of a float.
inline double RealOf(uint64_t bits, bool wide) {
  return wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_TOLERANCE_TERMS_H_
