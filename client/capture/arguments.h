// A captured argument in a manifest's terms.

#ifndef HONE_CLIENT_CAPTURE_ARGUMENTS_H_
#define HONE_CLIENT_CAPTURE_ARGUMENTS_H_

#include <string>

#include "client/capture/source_analysis.h"
#include "client/layer/records.h"
#include "core/workload/element.h"

namespace hone::capture {

// A buffer's elements: those of its pointer, or of its vectors. Unsigned integers, which hold the
// raw bits, stand in for a struct or for a typedef that is not plain to see.
Element BufferElement(const layer::ArgumentRecord& buffer, const SourceAnalysis& code);

// `type(value)`, which gives exactly the scalar's bits. A NaN has no such text.
absl::StatusOr<std::string> ScalarText(const layer::ArgumentRecord& scalar,
                                       const SourceAnalysis& code);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_ARGUMENTS_H_
