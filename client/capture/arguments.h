// Translates a captured launch's arguments to a manifest's terms.

#ifndef HONE_CLIENT_CAPTURE_ARGUMENTS_H_
#define HONE_CLIENT_CAPTURE_ARGUMENTS_H_

#include <string>

#include "client/capture/source_analysis.h"
#include "client/layer/records.h"
#include "core/workload/data/element.h"

namespace hone::capture {

// Returns the scalar type that a buffer's pointer or vectors hold. For a struct or an unresolved
// typedef it returns an unsigned integer type, which holds the raw bits.
Element BufferElement(const layer::ArgumentRecord& buffer, const SourceAnalysis& code);

// An argument that is passed by value, as a manifest writes it.
struct ValueText {
  std::string argument;  // Such as `float(0.5)`.
  std::string members;  // If the argument's type is a struct of Hone's own, the lines of its table.
};

// Returns the text that gives exactly the value's bits. A struct becomes `struct_name`, an array of
// words. Fails for a NaN.
absl::StatusOr<ValueText> WriteValue(const layer::ArgumentRecord& value, const SourceAnalysis& code,
                                     const std::string& struct_name);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_ARGUMENTS_H_
