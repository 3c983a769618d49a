#include "core/workload/data/npy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/workload/data/record.h"

namespace hone {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr size_t kMaxHeaderBytes = 65536;
constexpr size_t kMaxDimensions = 64;

absl::Status DamagedHeaderError() { return Invalid("the .npy header is damaged"); }

// Returns the header's Python dictionary without spaces and quotes, and moves `rest` to the data.
absl::StatusOr<std::string> TakeHeader(absl::string_view& rest) {
  if (!absl::ConsumePrefix(&rest, "\x93NUMPY")) {
    return Invalid("this is not a .npy file; write it with numpy.save");
  }
  if (rest.size() < 6) return DamagedHeaderError();
  if (rest[0] < 1 || rest[0] > 3) return Invalid("unknown .npy version ", int{rest[0]});
  const size_t length_bytes = rest[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, rest.data() + 2, length_bytes);
  rest.remove_prefix(2 + length_bytes);
  if (length > rest.size()) return DamagedHeaderError();
  if (length > kMaxHeaderBytes) {
    return Invalid("the .npy header is longer than the limit of ", kMaxHeaderBytes >> 10, " KiB");
  }
  const absl::string_view header = rest.substr(0, length);
  rest.remove_prefix(length);
  return absl::StrReplaceAll(header, {{" ", ""}, {"'", ""}, {"\"", ""}});
}

absl::StatusOr<std::string> Field(const std::string& header, const std::string& opening,
                                  const char* closings) {
  const size_t key = header.find(opening);
  if (key == std::string::npos) return DamagedHeaderError();
  const size_t start = key + opening.size();
  const size_t end = header.find_first_of(closings, start);
  if (end == std::string::npos) return DamagedHeaderError();
  return header.substr(start, end - start);
}

std::string ToRowMajor(absl::string_view column_major, const std::vector<int64_t>& shape,
                       size_t size_bytes) {
  std::string bytes(column_major.size(), '\0');
  std::vector<int64_t> index(shape.size());
  for (size_t from = 0; from < column_major.size(); from += size_bytes) {
    int64_t to = 0;
    for (size_t d = 0; d < shape.size(); ++d) to = to * shape[d] + index[d];
    std::memcpy(&bytes[to * size_bytes], &column_major[from], size_bytes);
    for (size_t d = 0; d < shape.size() && ++index[d] == shape[d]; ++d) index[d] = 0;
  }
  return bytes;
}

// A file with its header read, and its data as it is stored.
struct StoredArray {
  std::string header;
  std::string type;
  bool is_column_major = false;
  absl::string_view data;
};

absl::StatusOr<StoredArray> ReadStored(const std::string& file) {
  StoredArray stored{.data = file};
  HONE_ASSIGN_OR_RETURN(stored.header, TakeHeader(stored.data));
  HONE_ASSIGN_OR_RETURN(stored.type, Field(stored.header, "descr:", ",}"));
  HONE_ASSIGN_OR_RETURN(const std::string fortran, Field(stored.header, "fortran_order:", ",}"));
  if (fortran != "True" && fortran != "False") return DamagedHeaderError();
  stored.is_column_major = fortran == "True";
  return stored;
}

absl::StatusOr<std::vector<int64_t>> ReadShape(const StoredArray& stored, int64_t item_bytes) {
  HONE_ASSIGN_OR_RETURN(const std::string extents, Field(stored.header, "shape:(", ")"));
  std::vector<int64_t> shape;
  int64_t size_bytes = item_bytes;
  for (const absl::string_view text : absl::StrSplit(extents, ',', absl::SkipEmpty())) {
    int64_t extent = 0;
    if (!absl::SimpleAtoi(text, &extent) || extent < 0 ||
        __builtin_mul_overflow(size_bytes, extent, &size_bytes)) {
      return DamagedHeaderError();
    }
    if (shape.size() == kMaxDimensions) {
      return Invalid("it has more than ", kMaxDimensions, " dimensions");
    }
    shape.push_back(extent);
  }
  if (size_bytes == std::ssize(stored.data)) return shape;
  return Invalid("its shape needs ", size_bytes, " bytes of data but it holds ",
                 stored.data.size());
}

// One scalar of a record.
struct RecordScalar {
  char kind;  // As in Element.
  int64_t size_bytes;
  int64_t offset_bytes;
  bool is_big_endian = false;

  bool HasTypeOf(const RecordScalar& other) const {
    return kind == other.kind && size_bytes == other.size_bytes;
  }
};

// Reads a list such as "[(x,<f4),(,|V4),(v,<f8,(3,))]". Returns the size of a record.
absl::StatusOr<int64_t> ReadRecordType(const std::string& header,
                                       std::vector<RecordScalar>& scalars) {
  absl::Status unreadable =
      Invalid("its records are not made of at most ", 2 * kMaxStructBytes, " bytes of numbers");
  int64_t offset = 0;
  for (size_t at = 0; (at = header.find_first_of("<>|", at + 1)) != std::string::npos;) {
    const size_t end = header.find(')', at);
    if (end == std::string::npos || end < at + 3) return DamagedHeaderError();
    const std::vector<std::string> numbers = absl::StrSplit(
        header.substr(at + 2, end - at - 2), absl::ByAnyChar(",("), absl::SkipEmpty());
    int64_t size_bytes = 0;
    int64_t total_bytes = 1;
    for (const std::string& text : numbers) {
      int number = 0;
      if (!absl::SimpleAtoi(text, &number) || number < 1) return unreadable;
      if (size_bytes == 0) size_bytes = number;
      if (offset + (total_bytes *= number) > 2 * kMaxStructBytes) return unreadable;
    }
    if (size_bytes == 0) return unreadable;
    const char kind = header[at + 1] == 'b' ? 'u' : header[at + 1];
    for (int64_t within = 0; kind != 'V' && within < total_bytes; within += size_bytes) {
      scalars.push_back({kind, size_bytes, offset + within, header[at] == '>'});
    }
    offset += total_bytes;
  }
  if (offset == 0) return unreadable;
  return offset;
}

// Whether the header names two of the record's members in the other order.
bool HasSwappedMembers(const std::string& header, const v1::Record& record) {
  std::vector<size_t> places;
  for (const v1::Field& field : record.fields()) {
    const std::string member =
        absl::StrCat("(", field.name().substr(0, field.name().find_first_of(".[")), ",");
    const size_t place = header.find(member);
    if (place != std::string::npos && place == header.rfind(member)) places.push_back(place);
  }
  return !std::ranges::is_sorted(places);
}

std::vector<RecordScalar> ScalarsOf(const v1::Record& record) {
  std::vector<RecordScalar> scalars;
  for (const v1::Field& field : record.fields()) {
    const Element& element = ElementOf(field.type());
    for (int64_t k = 0; k < field.count(); ++k) {
      scalars.push_back(
          {element.kind, element.size_bytes, field.offset_bytes() + k * element.size_bytes});
    }
  }
  return scalars;
}

}  // namespace

absl::StatusOr<NpyArray> ParseNpy(const std::shared_ptr<const std::string>& file,
                                  const Element& element) {
  HONE_ASSIGN_OR_RETURN(const StoredArray stored, ReadStored(*file));
  const std::string& type = stored.type;
  if (type.starts_with('[')) {
    return Invalid("it is an array of records, but the buffer's elements are ", element.name,
                   "; save it after .view(numpy.", element.numpy_name, ")");
  }
  const bool bools_as_bytes = type == "|b1" && element.size_bytes == 1;
  if (element.kind == 'V') {
    // NumPy lacks these floats. Its extensions save them as raw bytes, or one of them as "f1".
    if (type.size() != 3 || type[2] != '0' + element.size_bytes ||
        !(type[1] == 'V' || type[1] == 'u' ||
          (type.ends_with("f1") && element.format.has_infinity))) {
      return Invalid("its elements are \"", type, "\" but the buffer's are ", element.name,
                     "; convert it, and save the bits with .view(numpy.", element.numpy_name, ")");
    }
  } else if (!bools_as_bytes && !(type.size() == 3 && type[1] == element.kind &&
                                  type[2] == '0' + element.size_bytes)) {
    return Invalid("its elements are \"", type, "\" but the buffer's are ", element.name,
                   "; save it after .astype(numpy.", element.numpy_name, ")");
  }

  NpyArray array{.bytes = stored.data, .owner = file};
  HONE_ASSIGN_OR_RETURN(array.shape, ReadShape(stored, element.size_bytes));
  if (!stored.is_column_major && type[0] != '>') return array;
  const auto ordered = std::make_shared<std::string>(
      stored.is_column_major ? ToRowMajor(stored.data, array.shape, element.size_bytes)
                             : std::string(stored.data));
  for (auto at = ordered->begin(); type[0] == '>' && at != ordered->end();
       at += element.size_bytes) {
    std::reverse(at, at + element.size_bytes);
  }
  array.bytes = *ordered;
  array.owner = ordered;
  return array;
}

absl::StatusOr<NpyArray> ParseNpy(const std::shared_ptr<const std::string>& file,
                                  const v1::Record& record) {
  HONE_ASSIGN_OR_RETURN(const StoredArray stored, ReadStored(*file));
  if (stored.type == "|u1") return ParseNpy(file, ElementOf(v1::ELEMENT_TYPE_UCHAR));
  if (!stored.type.starts_with('[')) {
    return Invalid("its elements are \"", stored.type, "\" but the buffer's are the struct ",
                   record.name(), "; save an array with a structured dtype");
  }
  std::vector<RecordScalar> found;
  HONE_ASSIGN_OR_RETURN(const int64_t item_bytes, ReadRecordType(stored.header, found));
  const std::vector<RecordScalar> wanted = ScalarsOf(record);
  if (item_bytes == record.size_bytes() && found.size() > wanted.size()) {
    // The padding has been saved as numbers, as the fourth lane of a float3 usually is.
    std::erase_if(found,
                  [&](const RecordScalar& each) { return IsPadding(record, each.offset_bytes); });
  }
  if (!std::ranges::equal(found, wanted, &RecordScalar::HasTypeOf) ||
      HasSwappedMembers(stored.header, record)) {
    return Invalid("its records do not have the fields of ", record.name(), ", in order");
  }
  NpyArray array;
  HONE_ASSIGN_OR_RETURN(array.shape, ReadShape(stored, item_bytes));
  const std::string reordered =
      stored.is_column_major ? ToRowMajor(stored.data, array.shape, item_bytes) : "";
  const absl::string_view data = stored.is_column_major ? reordered : stored.data;
  const int64_t count = std::ssize(data) / item_bytes;
  const auto bytes = std::make_shared<std::string>(count * record.size_bytes(), '\0');
  for (int64_t item = 0; item < count; ++item) {
    for (size_t k = 0; k < found.size(); ++k) {
      char* const to = &(*bytes)[item * record.size_bytes() + wanted[k].offset_bytes];
      std::memcpy(to, &data[item * item_bytes + found[k].offset_bytes], found[k].size_bytes);
      if (found[k].is_big_endian) std::reverse(to, to + found[k].size_bytes);
    }
  }
  array.shape.push_back(record.size_bytes());
  array.bytes = *bytes;
  array.owner = bytes;
  return array;
}

std::string NpyHeader(const Element& element, absl::Span<const int64_t> shape) {
  constexpr size_t kLeadBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string header =
      absl::StrCat("{'descr': '", element.size_bytes == 1 ? "|" : "<", std::string(1, element.kind),
                   element.size_bytes, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(shape, ", "), shape.size() == 1 ? "," : "", "), }");
  header.append(kAlignment - 1 - (kLeadBytes + header.size()) % kAlignment, ' ').append("\n");
  const auto length = static_cast<uint16_t>(header.size());
  return std::string("\x93NUMPY\x01\x00", kLeadBytes - sizeof length) +
         std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
}

}  // namespace hone
