#ifndef HONE_CORE_HEADER_WORKLOAD_SECTION_H_
#define HONE_CORE_HEADER_WORKLOAD_SECTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/header/definitions.h"
#include "core/header/header.h"

namespace hone::header {

// Writes the public struct and function of one workload, with `identifier` in their names, and adds
// what they use to `definitions`. `entries` is not empty, and all of them are of that workload.
absl::StatusOr<std::string> WriteSection(const std::vector<const ExportedStudy*>& entries,
                                         const std::string& identifier, Definitions& definitions);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_WORKLOAD_SECTION_H_
