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

// Returns a string literal of printable ASCII on one line, which is also safe in a // comment.
std::string Quote(absl::string_view text);

std::string IntegerLiteral(int64_t number);
std::string FloatLiteral(double number);

// Returns a distinct piece of an identifier for each name. A name that needs no change is kept.
std::vector<std::string> WorkloadIdentifiers(const std::vector<std::string>& names);

// Returns a distinct member name for each size, avoiding the keywords and macros of C and C++.
std::vector<std::string> SizeIdentifiers(const std::vector<std::string>& names);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_C_NAMES_H_
