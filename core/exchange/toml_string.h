#ifndef HONE_CORE_EXCHANGE_TOML_STRING_H_
#define HONE_CORE_EXCHANGE_TOML_STRING_H_

#include <string>

namespace hone {

// `text` in quotes, as a manifest writes a string.
std::string TomlString(const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_TOML_STRING_H_
