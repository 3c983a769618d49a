#ifndef HONE_CORE_HEADER_WORKLOAD_SECTION_H_
#define HONE_CORE_HEADER_WORKLOAD_SECTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/header/definitions.h"
#include "core/header/header.h"

namespace hone::header {

// The public struct and function of the one workload that `entries`, which is not empty, share.
// Their names hold `identifier`. What they use is added to `definitions`.
absl::StatusOr<std::string> WriteSection(const std::vector<const Shipped*>& entries,
                                         const std::string& identifier, Definitions& definitions);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_WORKLOAD_SECTION_H_
