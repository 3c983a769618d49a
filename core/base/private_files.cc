#include "core/base/private_files.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

constexpr size_t kShortestToken = 24;
constexpr size_t kLongestToken = 1024;

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path,
                                                    const char* setting) {
  constexpr const char* kHint = "; `openssl rand -hex 32` makes one";
  if (access(path.c_str(), F_OK) != 0) {
    return Invalid(setting, ": ", std::generic_category().message(errno),
                   "; it takes the path of a file that holds tokens");
  }
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  std::vector<std::string> tokens;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    std::string token(absl::StripAsciiWhitespace(line));
    if (token.empty() || token.starts_with('#')) continue;
    if (token.size() < kShortestToken || token.size() > kLongestToken ||
        !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return Invalid(path.string(), ":", number, ": a token is ", kShortestToken, " to ",
                     kLongestToken, " ASCII characters without spaces", kHint);
    }
    tokens.push_back(std::move(token));
  }
  if (tokens.empty()) return Invalid(path.string(), " holds no token", kHint);
  return tokens;
}

}  // namespace hone
