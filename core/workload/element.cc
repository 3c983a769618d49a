#include "core/workload/element.h"

#include <Eigen/Core>
#include <array>
#include <cstring>
#include <type_traits>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/spelling.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr std::array<Element, 11> kElements = {{
    {v1::ELEMENT_TYPE_CHAR, "char", "int8", 'i', 1, 0},
    {v1::ELEMENT_TYPE_UCHAR, "uchar", "uint8", 'u', 1, 0},
    {v1::ELEMENT_TYPE_SHORT, "short", "int16", 'i', 2, 0},
    {v1::ELEMENT_TYPE_USHORT, "ushort", "uint16", 'u', 2, 0},
    {v1::ELEMENT_TYPE_INT, "int", "int32", 'i', 4, 0},
    {v1::ELEMENT_TYPE_UINT, "uint", "uint32", 'u', 4, 0},
    {v1::ELEMENT_TYPE_LONG, "long", "int64", 'i', 8, 0},
    {v1::ELEMENT_TYPE_ULONG, "ulong", "uint64", 'u', 8, 0},
    {v1::ELEMENT_TYPE_HALF, "half", "float16", 'f', 2, 1e-2},
    {v1::ELEMENT_TYPE_FLOAT, "float", "float32", 'f', 4, 1e-4},
    {v1::ELEMENT_TYPE_DOUBLE, "double", "float64", 'f', 8, 1e-10},
}};

// Calls `body` with a zero of the host's type for `type`.
template <typename Body>
void WithHostType(v1::ElementType type, const Body& body) {
  int position = 0;
  const auto offer = [&](auto... zeros) { ((++position == type ? body(zeros) : void()), ...); };
  offer(int8_t{}, uint8_t{}, int16_t{}, uint16_t{}, int32_t{}, uint32_t{}, int64_t{}, uint64_t{},
        Eigen::half(0), float{}, double{});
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
      text = absl::StrFormat("%.*g", 2 * size_bytes + 1, static_cast<double>(element));
    }
  });
  return text;
}

const Element& ElementOf(v1::ElementType type) { return kElements.at(type - 1); }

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
