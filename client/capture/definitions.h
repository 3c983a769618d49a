// Divides OpenCL C into its definitions without preprocessing it, so both sides of an #if are
// there.

#ifndef HONE_CLIENT_CAPTURE_DEFINITIONS_H_
#define HONE_CLIENT_CAPTURE_DEFINITIONS_H_

#include <string>
#include <vector>

namespace hone::capture {

// Names and numbers whole, and each other character by itself; no comments or quoted text.
using Tokens = std::vector<std::string>;

// A macro, or text up to a `;` or `}` at the file's outermost level.
struct SourceDefinition {
  // The macro's or the function's name. Empty unless nothing but a use of that name can bring these
  // tokens into a kernel.
  std::string name;
  bool is_macro = false;
  Tokens tokens;
};

std::vector<SourceDefinition> SplitDefinitions(const std::string& source);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_DEFINITIONS_H_
