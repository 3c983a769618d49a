#include "core/base/text.h"

#include <iconv.h>
#include <utf8.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"

namespace hone {
namespace {

absl::StatusOr<std::string> Utf16ToUtf8(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Invalid("this system cannot convert UTF-16; save it as UTF-8");
  }
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return Invalid("the UTF-16 text is damaged");
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

std::string ShellWord(const std::string& text) {
  if (text.find_first_of(" \t\n\"'\\$`&|;<>()*?[]{}#~!") == std::string::npos) return text;
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string ValidUtf8(const std::string& bytes) {
  // The library throws on a sequence cut short by the end of the input, so one more byte follows.
  std::string text = utf8::replace_invalid(bytes + ' ');
  text.pop_back();
  return text;
}

absl::StatusOr<std::string> DecodeText(const std::string& path, std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    HONE_ASSIGN_OR_RETURN(bytes, At(path, Utf16ToUtf8(std::move(bytes))));
  }
  if (absl::StrContains(bytes, '\0')) {
    return Invalid(path, ": not UTF-8 text; save it as UTF-8, or a workbook as \"CSV UTF-8\"");
  }
  if (!utf8::is_valid(bytes)) bytes = ValidUtf8(bytes);
  // A script that copies a file's mark and then writes its own leaves two.
  for (int k = 0; k < 2 && bytes.starts_with("\xEF\xBB\xBF"); ++k) bytes.erase(0, 3);
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &bytes);
  return bytes;
}

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path, int64_t limit_bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) {
    return Invalid("cannot read ", path.string(), ": ", std::generic_category().message(errno));
  }
  const auto too_large = [&] {
    return Invalid(path.string(), " is larger than ", limit_bytes >> 20, " MiB, which is the limit",
                   gzdirect(file.get()) != 0 ? "" : " once inflated");
  };
  // Looking past the limit first refuses a huge file at no cost in memory. A pipe cannot rewind.
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    gzseek(file.get(), limit_bytes, SEEK_SET);
    if (gzgetc(file.get()) != -1) return too_large();
    gzrewind(file.get());
  }
  std::string bytes;
  std::array<char, 1 << 16> piece;
  for (int count = 0; (count = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    if (std::ssize(bytes.append(piece.data(), count)) > limit_bytes) return too_large();
  }
  int error = Z_OK;
  const char* const path_and_cause = gzerror(file.get(), &error);
  if (error == Z_OK) return DecodeText(path, std::move(bytes));
  return Invalid("cannot read ", path_and_cause,
                 error == Z_ERRNO ? "" : "; the gzip data is damaged");
}

}  // namespace hone
