#ifndef HONE_CLIENT_CAPTURE_SOURCE_TOKENS_H_
#define HONE_CLIENT_CAPTURE_SOURCE_TOKENS_H_

#include <string>
#include <string_view>
#include <vector>

namespace hone::capture {

// Splits OpenCL C into views of `text`. Each name or number is a token, as is each line's end and
// each other character. Blanks, comments and strings are left out.
std::vector<std::string_view> SplitTokens(const std::string& text);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_SOURCE_TOKENS_H_
