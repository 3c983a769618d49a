#ifndef HONE_CORE_EXCHANGE_TOML_H_
#define HONE_CORE_EXCHANGE_TOML_H_

// The calls to toml++ that read and write manifests.

#include <toml++/toml.h>

#include <string>

#include "absl/status/statusor.h"

namespace hone {

// Parses a manifest's text. An error is INVALID_ARGUMENT, and names `file` and the line.
absl::StatusOr<toml::table> ParseToml(const std::string& file, const std::string& text);

// Returns `text` as a TOML string on one line, in double quotes.
std::string TomlString(const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_TOML_H_
