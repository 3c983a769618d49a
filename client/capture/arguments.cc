#include "client/capture/arguments.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/expr/value.h"

namespace hone::capture {
namespace {

constexpr int kDeepestTypedef = 8;

std::string PlainType(const std::string& spelled, const SourceAnalysis& code) {
  std::string type = absl::StrReplaceAll(spelled, {{"unsigned ", "u"}, {" ", ""}, {"*", ""}});
  for (int k = 0; k < kDeepestTypedef && code.typedefs.contains(type); ++k) {
    type = code.typedefs.at(type);
  }
  return type;
}

Element UnsignedOfSize(uint64_t size_bytes) {
  constexpr std::array kTypes = {v1::ELEMENT_TYPE_UCHAR, v1::ELEMENT_TYPE_USHORT,
                                 v1::ELEMENT_TYPE_UINT, v1::ELEMENT_TYPE_ULONG};
  return ElementOf(kTypes.at(std::countr_zero(size_bytes)));
}

// Returns the shortest decimal that rounds to the same float: 0.1, not 0.10000000149011612.
double ShortestEquivalent(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), static_cast<float>(value));
  double shortened = 0;
  const bool same = absl::SimpleAtod(text.data(), &shortened) &&
                    static_cast<float>(shortened) == static_cast<float>(value);
  return same ? shortened : value;
}

absl::StatusOr<std::string> RealText(const layer::ArgumentRecord& scalar, const Element& element) {
  double value = 0;
  element.Decode(reinterpret_cast<const std::byte*>(scalar.value.data()), {&value, 1});
  const bool is_double = element.type == v1::ELEMENT_TYPE_DOUBLE;
  if (std::isnan(value) || (std::isinf(value) && is_double)) {
    return Invalid("argument ", scalar.name, " is ", value, ", which a manifest cannot write");
  }
  if (std::isinf(value)) return value > 0 ? "1e300" : "-1e300";  // These round to infinity.
  return expr::Value(is_double ? value : ShortestEquivalent(value)).Text();
}

}  // namespace

Element BufferElement(const layer::ArgumentRecord& buffer, const SourceAnalysis& code) {
  std::string type = PlainType(buffer.type, code);
  type.erase(type.find_last_not_of("0123456789") + 1);
  const absl::StatusOr<Element> element = FindElement(type);
  if (element.ok() && buffer.size_bytes % element->size_bytes == 0) return *element;
  return UnsignedOfSize(buffer.size_bytes % 4 == 0 ? 4 : 1);
}

absl::StatusOr<std::string> ScalarText(const layer::ArgumentRecord& scalar,
                                       const SourceAnalysis& code) {
  const size_t size_bytes = scalar.value.size();
  const absl::StatusOr<Element> declared = FindElement(PlainType(scalar.type, code));
  const Element element = declared.ok() && std::cmp_equal(declared->size_bytes, size_bytes)
                              ? *declared
                              : UnsignedOfSize(size_bytes);
  if (element.is_float()) {
    HONE_ASSIGN_OR_RETURN(const std::string real, RealText(scalar, element));
    return absl::StrCat(element.name, "(", real, ")");
  }
  if (size_bytes == sizeof(int64_t)) {
    // Expressions are signed, and have no literal for INT64_MIN.
    int64_t bits = 0;
    std::memcpy(&bits, scalar.value.data(), sizeof bits);
    if (bits == INT64_MIN) return absl::StrCat("long(", bits + 1, " - 1)");
    if (bits < 0) return absl::StrCat("long(", bits, ")");
  }
  const auto* const bytes = reinterpret_cast<const std::byte*>(scalar.value.data());
  return absl::StrCat(element.name, "(", element.Text(bytes), ")");
}

}  // namespace hone::capture
