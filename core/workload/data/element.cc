#include "core/workload/data/element.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/workload/data/float8.h"

namespace hone {
namespace {

// A new type also needs an entry in WithHostType() and, if it is a float of OpenCL's, an encoding
// in hone_impl_scalar() of core/header/c/steps.inc.
constexpr std::array<Element, 14> kElements = {{
    {v1::ELEMENT_TYPE_CHAR, "char", "int8", 'i', 1},
    {v1::ELEMENT_TYPE_UCHAR, "uchar", "uint8", 'u', 1},
    {v1::ELEMENT_TYPE_SHORT, "short", "int16", 'i', 2},
    {v1::ELEMENT_TYPE_USHORT, "ushort", "uint16", 'u', 2},
    {v1::ELEMENT_TYPE_INT, "int", "int32", 'i', 4},
    {v1::ELEMENT_TYPE_UINT, "uint", "uint32", 'u', 4},
    {v1::ELEMENT_TYPE_LONG, "long", "int64", 'i', 8},
    {v1::ELEMENT_TYPE_ULONG, "ulong", "uint64", 'u', 8},
    {v1::ELEMENT_TYPE_HALF, "half", "float16", 'f', 2, {5, 10}, 1e-2},
    {v1::ELEMENT_TYPE_FLOAT, "float", "float32", 'f', 4, {8, 23}, 1e-4},
    {v1::ELEMENT_TYPE_DOUBLE, "double", "float64", 'f', 8, {11, 52}, 1e-10},
    {v1::ELEMENT_TYPE_BFLOAT16, "bfloat16", "uint16", 'V', 2, {8, 7}, 2e-2},
    {v1::ELEMENT_TYPE_FLOAT8_E4M3, "float8_e4m3", "uint8", 'V', 1, {4, 3, false}, 0.125},
    {v1::ELEMENT_TYPE_FLOAT8_E5M2, "float8_e5m2", "uint8", 'V', 1, {5, 2}, 0.25},
}};

// Calls `body` with a zero of the host's type for `type`.
template <typename Body>
void WithHostType(v1::ElementType type, const Body& body) {
  if (type == v1::ELEMENT_TYPE_CHAR) return body(int8_t{});
  if (type == v1::ELEMENT_TYPE_UCHAR) return body(uint8_t{});
  if (type == v1::ELEMENT_TYPE_SHORT) return body(int16_t{});
  if (type == v1::ELEMENT_TYPE_USHORT) return body(uint16_t{});
  if (type == v1::ELEMENT_TYPE_INT) return body(int32_t{});
  if (type == v1::ELEMENT_TYPE_UINT) return body(uint32_t{});
  if (type == v1::ELEMENT_TYPE_LONG) return body(int64_t{});
  if (type == v1::ELEMENT_TYPE_ULONG) return body(uint64_t{});
  if (type == v1::ELEMENT_TYPE_HALF) return body(Eigen::half(0));
  if (type == v1::ELEMENT_TYPE_FLOAT) return body(float{});
  if (type == v1::ELEMENT_TYPE_DOUBLE) return body(double{});
  if (type == v1::ELEMENT_TYPE_BFLOAT16) return body(Eigen::bfloat16(0));
  if (type == v1::ELEMENT_TYPE_FLOAT8_E4M3) return body(Float8<3, false>(0));
  if (type == v1::ELEMENT_TYPE_FLOAT8_E5M2) return body(Float8<2, true>(0));
}

template <typename From>
void EncodeAs(v1::ElementType type, absl::Span<const From> values, std::byte* out) {
  WithHostType(type, [&](auto element) {
    for (size_t k = 0; k < values.size(); ++k) {
      element = static_cast<decltype(element)>(values[k]);
      std::memcpy(out + k * sizeof element, &element, sizeof element);
    }
  });
}

}  // namespace

bool Element::Holds(int64_t value) const {
  if (kind == 'u') return value >= 0 && (size_bytes == 8 || value >> (8 * size_bytes) == 0);
  const int64_t sign = value >> (8 * size_bytes - 1);
  return sign == 0 || sign == -1;
}

void Element::Encode(absl::Span<const int64_t> values, std::byte* out) const {
  EncodeAs(type, values, out);
}

void Element::Encode(absl::Span<const double> values, std::byte* out) const {
  EncodeAs(type, values, out);
}

void Element::Decode(const std::byte* in, absl::Span<double> values) const {
  WithHostType(type, [&](auto element) {
    for (size_t k = 0; k < values.size(); ++k) {
      std::memcpy(static_cast<void*>(&element), in + k * sizeof element, sizeof element);
      values[k] = static_cast<double>(element);
    }
  });
}

std::string Element::Text(const std::byte* in) const {
  std::string text;
  WithHostType(type, [&](auto element) {
    std::memcpy(static_cast<void*>(&element), in, sizeof element);
    if constexpr (std::is_integral_v<decltype(element)>) {
      text = std::to_string(element);
    } else {
      constexpr int kLeastDigits = 4;  // Enough for the 8-bit floats, which have no limits here.
      text = absl::StrFormat(
          "%.*g", std::max(kLeastDigits, int{std::numeric_limits<decltype(element)>::max_digits10}),
          static_cast<double>(element));
    }
  });
  return text;
}

const Element& ElementOf(v1::ElementType type) {
  return kElements.at(std::ranges::find(kElements, type, &Element::type) - kElements.begin());
}

void EncodeScalar(const v1::Scalar& scalar, std::byte* out) {
  const Element& element = ElementOf(scalar.type());
  if (element.is_float()) return element.Encode(std::array{scalar.real()}, out);
  element.Encode(std::array{scalar.integer()}, out);
}

bool IsNumpyName(const std::string& name) {
  return std::ranges::count(kElements, name, &Element::numpy_name) > 0;
}

absl::StatusOr<Element> FindElement(const std::string& name) {
  std::vector<std::string> names;
  for (const Element& element : kElements) {
    if (name == element.name) return element;
    if (name == element.numpy_name) {
      return Invalid("unknown type \"", name, "\"; did you mean \"", element.name, "\"?");
    }
    names.emplace_back(element.name);
  }
  return Invalid("unknown type \"", name, "\"", Suggestion(name, names));
}

}  // namespace hone
