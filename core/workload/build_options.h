#ifndef HONE_CORE_WORKLOAD_BUILD_OPTIONS_H_
#define HONE_CORE_WORKLOAD_BUILD_OPTIONS_H_

#include <string>

#include "absl/status/status.h"

namespace hone {

// Fails unless each of the options for clBuildProgram is of a kind that names no file, whether or
// not the driver heeds quotes. docs/manifest.md lists the kinds.
absl::Status CheckBuildOptions(const std::string& options);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_BUILD_OPTIONS_H_
