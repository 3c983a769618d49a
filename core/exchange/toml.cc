#include "core/exchange/toml.h"

#include <algorithm>
#include <sstream>

#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {

absl::StatusOr<toml::table> ParseToml(const std::string& file, const std::string& text) {
  // toml++ bounds the nesting of brackets, but recurses without a limit over dotted keys.
  constexpr int kMaxDots = 10000;
  if (std::ranges::count(text, '.') > kMaxDots) {
    return Invalid(file, ": a manifest may hold at most ", kMaxDots, " dots");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return Invalid(file, ":", error.source().begin.line, ": ", std::string(error.description()));
  }
}

std::string TomlString(const std::string& text) {
  const toml::value<std::string> value(ValidUtf8(text));
  std::ostringstream quoted;
  quoted << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace hone
