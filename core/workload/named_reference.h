// The candidate that `hone tune --reference` names.

#ifndef HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
#define HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/workload/study.h"

namespace hone {

// The file that holds the option's text, among those of a workload's version.
inline constexpr const char* kNamedReferenceFile = ".hone-reference";

// Reads "default", or a strategy's name and NAME=VALUE pairs, separated by commas. Without a
// strategy's name, it means the first strategy that has those parameters.
absl::StatusOr<NamedReference> ParseNamedReference(const Workload& workload,
                                                   const std::string& text);

// The first valid candidate of the study that fits the description.
absl::StatusOr<Candidate> FindNamed(const Study& study, const NamedReference& named);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
