#include "core/workload/data/npy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"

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

}  // namespace

absl::StatusOr<NpyArray> ParseNpy(const std::shared_ptr<const std::string>& file,
                                  const Element& element) {
  absl::string_view data = *file;
  HONE_ASSIGN_OR_RETURN(const std::string header, TakeHeader(data));
  HONE_ASSIGN_OR_RETURN(const std::string type, Field(header, "descr:", ",}"));
  HONE_ASSIGN_OR_RETURN(const std::string fortran, Field(header, "fortran_order:", ",}"));
  HONE_ASSIGN_OR_RETURN(const std::string shape, Field(header, "shape:(", ")"));
  if (fortran != "True" && fortran != "False") return DamagedHeaderError();

  if (type.starts_with('[')) {
    return Invalid("it is an array of records, but the buffer's elements are ", element.name,
                   "; save it after .view(numpy.", element.numpy_name, ")");
  }
  const bool bools_as_bytes = type == "|b1" && element.size_bytes == 1;
  if (!bools_as_bytes &&
      !(type.size() == 3 && type[1] == element.kind && type[2] == '0' + element.size_bytes)) {
    return Invalid("its elements are \"", type, "\" but the buffer's are ", element.name,
                   "; save it after .astype(numpy.", element.numpy_name, ")");
  }

  NpyArray array;
  int64_t size_bytes = element.size_bytes;
  for (const absl::string_view text : absl::StrSplit(shape, ',', absl::SkipEmpty())) {
    int64_t extent = 0;
    if (!absl::SimpleAtoi(text, &extent) || extent < 0 ||
        __builtin_mul_overflow(size_bytes, extent, &size_bytes)) {
      return DamagedHeaderError();
    }
    if (array.shape.size() == kMaxDimensions) {
      return Invalid("it has more than ", kMaxDimensions, " dimensions");
    }
    array.shape.push_back(extent);
  }
  if (size_bytes != std::ssize(data)) {
    return Invalid("its shape needs ", size_bytes, " bytes of data but it holds ", data.size());
  }
  array.bytes = data;
  array.owner = file;
  if (fortran == "False" && type[0] != '>') return array;
  const auto ordered = std::make_shared<std::string>(
      fortran == "True" ? ToRowMajor(data, array.shape, element.size_bytes) : std::string(data));
  for (auto at = ordered->begin(); type[0] == '>' && at != ordered->end();
       at += element.size_bytes) {
    std::reverse(at, at + element.size_bytes);
  }
  array.bytes = *ordered;
  array.owner = ordered;
  return array;
}

std::string NpyHeader(const Element& element, int64_t count) {
  constexpr size_t kLeadBytes = 10;
  constexpr size_t kTotalBytes = 128;
  std::string header =
      absl::StrCat("{'descr': '", element.size_bytes == 1 ? "|" : "<", std::string(1, element.kind),
                   element.size_bytes, "', 'fortran_order': False, 'shape': (", count, ",), }");
  header.resize(kTotalBytes - kLeadBytes - 1, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", kLeadBytes) + header + "\n";
}

}  // namespace hone
