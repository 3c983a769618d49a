#ifndef HONE_CORE_WORKLOAD_SOURCE_BUILD_OPTIONS_H_
#define HONE_CORE_WORKLOAD_SOURCE_BUILD_OPTIONS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/workload/language.h"

namespace hone {

// Fails unless every option for clBuildProgram is of a kind that cannot name a file, whether or not
// the driver understands quotes. docs/reference/manifest.md lists the kinds.
absl::Status CheckBuildOptions(const std::string& options,
                               v1::Language language = v1::LANGUAGE_OPENCL);

// Returns options that have passed that check for CUDA as NVRTC takes them, one to a string.
std::vector<std::string> NvrtcOptions(const std::string& options);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SOURCE_BUILD_OPTIONS_H_
