// Finds the candidate that a user names by a strategy and values: for `hone try`, and for
// `hone tune --reference`, which says whose output counts as right.

#ifndef HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
#define HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/workload/study.h"

namespace hone {

// The file in a workload's bundle that holds the option's text.
inline constexpr const char* kNamedReferenceFile = ".hone-reference";

// Parses "default", or a strategy's name and NAME=VALUE pairs, separated by commas. Without a
// strategy's name, the text means the first strategy that has those parameters.
absl::StatusOr<NamedReference> ParseNamedReference(const Workload& workload,
                                                   const std::string& text);

// The study's first valid candidate with these values. An empty `strategy` is the first that has
// all of the parameters.
absl::StatusOr<Candidate> FindByName(const Study& study, const std::string& strategy,
                                     const google::protobuf::Map<std::string, std::string>& values);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_NAMED_REFERENCE_H_
