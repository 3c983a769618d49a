#include "core/workload/data/record.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"

namespace hone {
namespace {

int64_t RoundedUp(int64_t bytes, int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

int64_t BytesOf(const v1::Field& field) {
  return int64_t{field.count()} * ElementOf(field.type()).size_bytes;
}

DataType VectorOf(const Element& element, int lanes) {
  DataType type;
  type.record.set_name(lanes == 1 ? element.name : absl::StrCat(element.name, lanes));
  type.alignment_bytes = int64_t{element.size_bytes} * std::bit_ceil(static_cast<unsigned>(lanes));
  type.record.set_size_bytes(type.alignment_bytes);
  v1::Field& field = *type.record.add_fields();
  field.set_type(element.type);
  field.set_count(lanes);
  return type;
}

}  // namespace

absl::StatusOr<DataType> FindType(const std::string& name, const std::vector<DataType>& structs) {
  for (const DataType& type : structs) {
    if (type.record.name() == name) return type;
  }
  for (const int lanes : {2, 3, 4, 8, 16}) {
    const std::string suffix = absl::StrCat(lanes);
    if (!name.ends_with(suffix)) continue;
    const std::string lane(absl::StripPrefix(absl::StripSuffix(name, suffix), "cl_"));
    const absl::StatusOr<Element> element = FindElement(lane);
    if (!element.ok()) continue;
    if (!IsNumpyName(name)) return VectorOf(*element, lanes);
    return Invalid(FindElement(name).status().message(), " For a vector, write \"cl_", name, "\"");
  }
  HONE_ASSIGN_OR_RETURN(const Element element, FindElement(name));
  return VectorOf(element, 1);
}

absl::Status AddMember(const std::string& name, const std::string& type,
                       const std::vector<DataType>& structs, DataType& to) {
  const size_t open = type.find('[');
  int length = 1;
  if (open != std::string::npos &&
      (type.back() != ']' ||
       !absl::SimpleAtoi(type.substr(open + 1, type.size() - open - 2), &length) || length < 1)) {
    return Invalid("an array is written as a type and a positive length, as in \"int[4]\"");
  }
  HONE_ASSIGN_OR_RETURN(
      DataType item,
      FindType(std::string(absl::StripAsciiWhitespace(type.substr(0, open))), structs));
  int64_t start = RoundedUp(to.end_bytes, item.alignment_bytes);
  to.end_bytes = start + length * item.record.size_bytes();
  if (to.end_bytes > kMaxStructBytes) {
    return Invalid("a struct has at most ", kMaxStructBytes, " bytes");
  }
  if (!item.is_struct() && !HasPadding(item.record)) {
    v1::Field& field = *item.record.mutable_fields(0);
    field.set_count(field.count() * std::exchange(length, 1));
  }
  for (int k = 0; k < length; ++k, start += item.record.size_bytes()) {
    for (v1::Field field : item.record.fields()) {
      field.set_name(absl::StrCat(name, length > 1 ? absl::StrCat("[", k, "]") : "",
                                  item.is_struct() ? "." : "", field.name()));
      field.set_offset_bytes(start + field.offset_bytes());
      *to.record.add_fields() = std::move(field);
    }
  }
  if (std::cmp_greater(to.record.fields_size(), kMaxItems)) {
    return Invalid("a struct has at most ", kMaxItems, " fields, with those of its structs");
  }
  to.alignment_bytes = std::max(to.alignment_bytes, item.alignment_bytes);
  to.record.set_size_bytes(RoundedUp(to.end_bytes, to.alignment_bytes));
  return absl::OkStatus();
}

bool HoldsStructs(const v1::Buffer& buffer) {
  return !buffer.record().fields().empty() && !buffer.record().fields(0).name().empty();
}

v1::Record RecordOf(const v1::Buffer& buffer) {
  return buffer.has_record() ? buffer.record() : VectorOf(ElementOf(buffer.type()), 1).record;
}

int64_t ItemBytes(const v1::Buffer& buffer) {
  return buffer.has_record() ? buffer.record().size_bytes() : ElementOf(buffer.type()).size_bytes;
}

bool HasPadding(const v1::Record& record) {
  int64_t used_bytes = 0;
  for (const v1::Field& field : record.fields()) used_bytes += BytesOf(field);
  return used_bytes < record.size_bytes();
}

bool IsPadding(const v1::Record& record, int64_t offset_bytes) {
  return std::ranges::none_of(record.fields(), [&](const v1::Field& field) {
    const int64_t within = offset_bytes % record.size_bytes() - field.offset_bytes();
    return within >= 0 && within < BytesOf(field);
  });
}

}  // namespace hone
