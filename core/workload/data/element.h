// The scalar types that buffers and arguments may have.

#ifndef HONE_CORE_WORKLOAD_DATA_ELEMENT_H_
#define HONE_CORE_WORKLOAD_DATA_ELEMENT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The layout of a floating-point type: from the top, a sign bit, the exponent and the fraction.
// Types of one size can differ in it, so never infer it from the size.
struct FloatFormat {
  int exponent_bits = 0;
  int fraction_bits = 0;
  // If not, the largest exponent holds numbers too, and only a fraction of all ones is NaN.
  bool has_infinity = true;
};

// Describes one scalar type, and converts its values to and from bytes.
struct Element {
  v1::ElementType type;
  const char* name;        // The name in a manifest.
  const char* numpy_name;  // The name in NumPy of it, or else of its bits.
  // NumPy's letter: 'i' signed, 'u' unsigned, 'f' for IEEE 754 floats, or 'V' for other floats.
  char kind;
  int size_bytes;
  FloatFormat format = {};  // Both counts are 0 for an integer type.
  double default_rtol = 0;

  bool is_float() const { return format.exponent_bits > 0; }

  // Whether this type, which must be an integer type, can hold `value`.
  bool Holds(int64_t value) const;

  // Writes `values` to `out` as this type. Pass doubles only for a floating-point type.
  void Encode(absl::Span<const int64_t> values, std::byte* out) const;
  void Encode(absl::Span<const double> values, std::byte* out) const;
  // Reads `values.size()` elements. A 64-bit integer may be rounded.
  void Decode(const std::byte* in, absl::Span<double> values) const;
  // Returns one element as text, with enough digits to tell it from its neighbours.
  std::string Text(const std::byte* in) const;
};

// ElementOf() throws for UNSPECIFIED or an unknown type. FindElement() takes a manifest's name.
const Element& ElementOf(v1::ElementType type);
absl::StatusOr<Element> FindElement(const std::string& name);
bool IsNumpyName(const std::string& name);

// Writes the scalar as a kernel gets it.
void EncodeScalar(const v1::Scalar& scalar, std::byte* out);

// Each buffer is checked between two guard zones of this size, a multiple of every device's
// alignment for sub-buffers.
inline constexpr int64_t kGuardBytes = 32 << 10;

inline int64_t ElementCount(const v1::Buffer& buffer) {
  return buffer.size_bytes() / ElementOf(buffer.type()).size_bytes;
}

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_ELEMENT_H_
