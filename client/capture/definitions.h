// Splits OpenCL C into definitions without preprocessing it, so every branch of an #if is kept.

#ifndef HONE_CLIENT_CAPTURE_DEFINITIONS_H_
#define HONE_CLIENT_CAPTURE_DEFINITIONS_H_

#include <string>
#include <vector>

namespace hone::capture {

// Each name or number is a token, as is each other character. Comments and strings are left out.
using Tokens = std::vector<std::string>;

// A macro, or text up to a `;` or `}` at the file's outermost level.
struct SourceDefinition {
  // The macro's or function's name, if only a use of that name can bring these tokens into a
  // kernel. Otherwise it is empty, and the tokens count as reachable.
  std::string name;
  bool is_macro = false;
  Tokens tokens;
};

std::vector<SourceDefinition> SplitDefinitions(const std::string& source);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_DEFINITIONS_H_
