// Writes the C functions that do at run time what core/workload/planning/planner.h does.

#ifndef HONE_CORE_HEADER_FILL_FUNCTION_H_
#define HONE_CORE_HEADER_FILL_FUNCTION_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/header/definitions.h"
#include "core/header/header.h"

namespace hone::header {

// Defines the function for a winner, and returns its name. The function serves all sizes at which
// the candidate is valid or, if C cannot express those, only the winner's own. `winner.sizes` must
// hold every size.
absl::StatusOr<std::string> DefineWinner(const ExportedStudy& winner, Definitions& definitions);

// Does the same for the reference on `device`, which is null for an unknown device. If there is no
// usable reference, the function returns the status that says why.
std::string DefineReference(const Workload& workload, const v1::Device* device,
                            Definitions& definitions);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_FILL_FUNCTION_H_
