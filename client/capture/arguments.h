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

// Returns the text `type(value)` that gives exactly the scalar's bits. Fails for a NaN.
absl::StatusOr<std::string> ScalarText(const layer::ArgumentRecord& scalar,
                                       const SourceAnalysis& code);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_ARGUMENTS_H_
