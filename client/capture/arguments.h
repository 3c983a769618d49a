// Translates a captured launch's arguments to a manifest's terms.

#ifndef HONE_CLIENT_CAPTURE_ARGUMENTS_H_
#define HONE_CLIENT_CAPTURE_ARGUMENTS_H_

#include <string>
#include <vector>

#include "client/capture/source_analysis.h"
#include "client/layer/records.h"
#include "core/workload/data/element.h"

namespace hone::capture {

// Returns the scalar type that a buffer's pointer or vectors hold. For a struct or an unresolved
// typedef it returns an unsigned integer type, which holds the raw bits.
Element BufferElement(const layer::ArgumentRecord& buffer, const SourceAnalysis& code);

// The one member of a struct that stands for any type of this size.
std::string BitsMember(size_t size_bytes);

// An argument that is passed by value, as a manifest writes it.
struct ValueText {
  std::string argument;  // Such as `float(0.5)`.
  std::string members;  // If the argument's type is a struct of Hone's own, the lines of its table.
};

// Returns the text that gives exactly the value's bits. A struct becomes `struct_name`, an array of
// words. Fails for a NaN.
absl::StatusOr<ValueText> WriteValue(const layer::ArgumentRecord& value, const SourceAnalysis& code,
                                     const std::string& struct_name);

// An argument that is passed by value and differs between launches, as a manifest writes it.
struct VariableText {
  std::string type;
  std::string members;              // As in ValueText.
  std::vector<std::string> values;  // For each launch, in TOML.
};

// `values` are one argument in each launch. If their type is not known, or an expression cannot
// give one of them, the type is `struct_name`, which holds their bits.
VariableText WriteVariable(const std::vector<layer::ArgumentRecord>& values,
                           const SourceAnalysis& code, const std::string& struct_name);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_ARGUMENTS_H_
