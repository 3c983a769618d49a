#include "core/base/text.h"

#include <utf8.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"

namespace hone {

std::string ValidUtf8(const std::string& bytes) {
  // The library throws on a sequence cut short by the end of the input, so one more byte follows.
  std::string text = utf8::replace_invalid(bytes + ' ');
  text.pop_back();
  return text;
}

absl::StatusOr<std::string> DecodeText(const std::string& path, const std::string& bytes) {
  if (absl::StrContains(bytes, '\0')) {
    return Invalid(path, ": this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  return absl::StrReplaceAll(absl::StripPrefix(ValidUtf8(bytes), "\xEF\xBB\xBF"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace hone
