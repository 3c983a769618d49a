// Handles `hone tune --reference`, which names the candidate whose output counts as right.

#ifndef HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
#define HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/workload/workload.h"

namespace hone {

// The file in a workload's bundle that holds the option's text.
inline constexpr const char* kNamedReferenceFile = ".hone-reference";

// Parses "default", or a strategy's name and NAME=VALUE pairs, separated by commas. Without a
// strategy's name, the text means the first strategy that has those parameters.
absl::StatusOr<NamedReference> ParseNamedReference(const Workload& workload,
                                                   const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
