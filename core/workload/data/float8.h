#ifndef HONE_CORE_WORKLOAD_DATA_FLOAT8_H_
#define HONE_CORE_WORKLOAD_DATA_FLOAT8_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace hone {

// An 8-bit float. A conversion rounds to the nearest value, and to the even one in a tie. What is
// too large becomes infinity, or NaN in a format that has none.
template <int kFractionBits, bool kHasInfinity>
class Float8 {
 public:
  explicit Float8(double value)
      : bits_(static_cast<uint8_t>((std::signbit(value) ? kSign : 0) | Encode(std::abs(value)))) {}

  explicit operator double() const {
    const int magnitude = bits_ & kNan;
    const int exponent = std::max(magnitude >> kFractionBits, 1);
    const int steps = magnitude - ((exponent - 1) << kFractionBits);
    double value = std::ldexp(steps, exponent - kBias - kFractionBits);
    if (magnitude >= kOverflow) value = kHasInfinity && magnitude == kOverflow ? INFINITY : NAN;
    return (bits_ & kSign) != 0 ? -value : value;
  }

 private:
  static constexpr int kSign = 0x80;
  static constexpr int kNan = 0x7F;
  static constexpr int kBias = (1 << (6 - kFractionBits)) - 1;
  // The least magnitude that is not a finite number.
  static constexpr int kOverflow = kHasInfinity ? kNan >> kFractionBits << kFractionBits : kNan;

  static int Encode(double magnitude) {
    if (!std::isfinite(magnitude)) return std::isnan(magnitude) ? kNan : kOverflow;
    const int exponent = std::max(std::ilogb(magnitude), 1 - kBias);
    const auto steps =
        static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
    return std::min(((exponent + kBias - 1) << kFractionBits) + steps, kOverflow);
  }

  uint8_t bits_;
};

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_FLOAT8_H_
