// The OpenCL scalar types that buffers and arguments may have.

#ifndef HONE_CORE_WORKLOAD_ELEMENT_H_
#define HONE_CORE_WORKLOAD_ELEMENT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hone/v1/plan.pb.h"

namespace hone {

struct Element {
  v1::ElementType type;
  const char* name;        // In OpenCL C.
  const char* numpy_name;  // For messages.
  char kind;               // As in NumPy: 'i' signed, 'u' unsigned or 'f' floating.
  int size_bytes;
  double default_rtol;

  bool is_float() const { return kind == 'f'; }
  // Whether an integer type holds `value`.
  bool Holds(int64_t value) const;

  // Writes `values` to `out` as this type: the first for integer types, the second for the rest.
  void Encode(absl::Span<const int64_t> values, std::byte* out) const;
  void Encode(absl::Span<const double> values, std::byte* out) const;
  // Reads `values.size()` elements. A 64-bit integer may be rounded.
  void Decode(const std::byte* in, absl::Span<double> values) const;
  // One element, with enough digits to tell it from its neighbours.
  std::string Text(const std::byte* in) const;
};

// Requires a type other than UNSPECIFIED.
const Element& ElementOf(v1::ElementType type);
absl::StatusOr<Element> FindElement(const std::string& name);

// Each buffer is checked between two guard zones of this size, a multiple of every device's
// alignment for sub-buffers.
inline constexpr int64_t kGuardBytes = 32 << 10;

inline int64_t ElementCount(const v1::Buffer& buffer) {
  return buffer.size_bytes() / ElementOf(buffer.type()).size_bytes;
}

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_ELEMENT_H_
