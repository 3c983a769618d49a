// Spells users' names and text in C.
//
// In generated code, "$" stands for the header's prefix and "@" for the prefix in capitals. Nothing
// that these functions return holds either.

#ifndef HONE_CORE_HEADER_C_NAMES_H_
#define HONE_CORE_HEADER_C_NAMES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hone::header {

// A string literal of printable ASCII on one line, which is also safe in a // comment.
std::string Quote(absl::string_view text);

std::string IntegerLiteral(int64_t number);
std::string FloatLiteral(double number);

// For each name, a different piece of an identifier. Names that need no change keep theirs.
std::vector<std::string> WorkloadIdentifiers(const std::vector<std::string>& names);

// For each size, a different member name that is no keyword or standard macro in C or C++.
std::vector<std::string> SizeIdentifiers(const std::vector<std::string>& names);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_C_NAMES_H_
