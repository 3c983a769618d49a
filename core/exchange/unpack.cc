#include "core/exchange/unpack.h"

#define ZLIB_CONST
#include <utf8.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <utility>

#include "core/base/status.h"

namespace hone {
namespace {

// Gives the inflated size, and appends the data to `out` if there is one.
absl::StatusOr<int64_t> Inflate(const std::string& bytes, int64_t limit_bytes, std::string* out) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) return absl::InternalError("zlib cannot start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  std::array<char, 1 << 16> piece;
  for (int64_t total = 0; total <= limit_bytes;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return Invalid("the gzip data is damaged: ",
                     stream.msg != nullptr ? stream.msg : "it is cut short");
    }
    const size_t count = piece.size() - stream.avail_out;
    total += static_cast<int64_t>(count);
    if (out != nullptr) out->append(piece.data(), count);
    if (result != Z_STREAM_END) continue;
    if (stream.avail_in == 0 && total <= limit_bytes) return total;
    inflateReset(&stream);  // Several members make one file.
  }
  return Invalid("it inflates to more than the limit of ", limit_bytes >> 20, " MiB");
}

absl::StatusOr<std::string> FromUtf16(const std::string& bytes) {
  const size_t high = bytes[0] == '\xFE' ? 0 : 1;
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<uint8_t>(bytes[at + high]) << 8 |
                                   static_cast<uint8_t>(bytes[at + 1 - high]));
  }
  try {
    if (bytes.size() % 2 == 0) return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
  }
  return Invalid("the UTF-16 text is damaged");
}

}  // namespace

absl::StatusOr<std::string> UnpackText(std::string bytes, int64_t limit_bytes) {
  if (bytes.starts_with("\x1F\x8B")) {
    HONE_ASSIGN_OR_RETURN(const int64_t size, Inflate(bytes, limit_bytes, nullptr));
    std::string inflated;
    inflated.reserve(size);
    HONE_RETURN_IF_ERROR(Inflate(bytes, limit_bytes, &inflated).status());
    bytes = std::move(inflated);
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    HONE_ASSIGN_OR_RETURN(bytes, FromUtf16(bytes));
  }
  if (bytes.starts_with("PK\x03\x04")) {
    return Invalid("this is a workbook or a zip archive; save its data as \"CSV UTF-8\"");
  }
  if (bytes.find('\0') != std::string::npos) return Invalid("not UTF-8 text; save it as UTF-8");
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace hone
