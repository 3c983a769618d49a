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
#include "core/workload/data/record.h"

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

// Writes the first `count` elements of the value, with commas between them.
absl::StatusOr<std::string> NumbersText(const layer::ArgumentRecord& value, const Element& element,
                                        size_t count) {
  std::string text;
  for (size_t k = 0; k < count; ++k) {
    const layer::ArgumentRecord one{
        .name = value.name,
        .value = value.value.substr(k * element.size_bytes, element.size_bytes)};
    std::string number = element.Text(reinterpret_cast<const std::byte*>(one.value.data()));
    if (element.is_float()) {
      HONE_ASSIGN_OR_RETURN(number, RealText(one, element));
    }
    absl::StrAppend(&text, k > 0 ? ", " : "", number);
  }
  return text;
}

// The words in which a value of unknown type is written.
Element WordOf(size_t size_bytes) { return UnsignedOfSize(size_bytes % 4 == 0 ? 4 : 1); }

// Writes each value as a fill of `count` elements, and zeros for any padding after them.
absl::StatusOr<std::vector<std::string>> FillTexts(const std::vector<layer::ArgumentRecord>& values,
                                                   const Element& element, size_t count) {
  std::vector<std::string> texts;
  for (const layer::ArgumentRecord& value : values) {
    HONE_ASSIGN_OR_RETURN(const std::string numbers, NumbersText(value, element, count));
    for (size_t k = 1; k <= count && element.type == v1::ELEMENT_TYPE_ULONG; ++k) {
      if ((value.value[8 * k - 1] & 0x80) != 0) return Invalid("expressions are signed");
    }
    const size_t room = value.value.size() / element.size_bytes;
    texts.push_back(room == 1 ? numbers
                              : absl::StrCat("\"[", numbers, room > count ? ", 0" : "", "][i]\""));
  }
  return texts;
}

}  // namespace

std::string BitsMember(size_t size_bytes) {
  const Element word = WordOf(size_bytes);
  return absl::StrCat("bits = \"", word.name, "[", size_bytes / word.size_bytes, "]\"");
}

Element BufferElement(const layer::ArgumentRecord& buffer, const SourceAnalysis& code) {
  std::string type = PlainType(buffer.type, code);
  type.erase(type.find_last_not_of("0123456789") + 1);
  const absl::StatusOr<Element> element = FindElement(type);
  if (element.ok() && buffer.size_bytes % element->size_bytes == 0) return *element;
  return WordOf(buffer.size_bytes);
}

absl::StatusOr<ValueText> WriteValue(const layer::ArgumentRecord& value, const SourceAnalysis& code,
                                     const std::string& struct_name) {
  const size_t size_bytes = value.value.size();
  if (std::has_single_bit(size_bytes) && size_bytes <= sizeof(uint64_t)) {
    HONE_ASSIGN_OR_RETURN(const std::string text, ScalarText(value, code));
    return ValueText{text};
  }
  const std::string declared = PlainType(value.type, code);
  const absl::StatusOr<DataType> vector = FindType("cl_" + declared, {});
  if (vector.ok() && !vector->is_scalar() &&
      std::cmp_equal(vector->record.size_bytes(), size_bytes)) {
    const v1::Field& lanes = vector->record.fields(0);
    HONE_ASSIGN_OR_RETURN(const std::string numbers,
                          NumbersText(value, ElementOf(lanes.type()), lanes.count()));
    return ValueText{absl::StrCat("cl_", declared, "(", numbers, ")")};
  }
  const Element word = WordOf(size_bytes);
  const size_t count = size_bytes / word.size_bytes;
  HONE_ASSIGN_OR_RETURN(const std::string numbers, NumbersText(value, word, count));
  return ValueText{absl::StrCat(struct_name, "(", numbers, ")"), BitsMember(size_bytes)};
}

VariableText WriteVariable(const std::vector<layer::ArgumentRecord>& values,
                           const SourceAnalysis& code, const std::string& struct_name) {
  const size_t size_bytes = values[0].value.size();
  const std::string declared = PlainType(values[0].type, code);
  const std::string name = FindElement(declared).ok() ? declared : "cl_" + declared;
  if (const absl::StatusOr<DataType> type = FindType(name, {});
      type.ok() && std::cmp_equal(type->record.size_bytes(), size_bytes)) {
    const v1::Field& lanes = type->record.fields(0);
    if (auto texts = FillTexts(values, ElementOf(lanes.type()), lanes.count()); texts.ok())
      return {.type = name, .values = *std::move(texts)};
  }
  const Element word = WordOf(size_bytes);
  return {struct_name, BitsMember(size_bytes),
          FillTexts(values, word, size_bytes / word.size_bytes).value()};
}

}  // namespace hone::capture
