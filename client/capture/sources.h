#ifndef HONE_CLIENT_CAPTURE_SOURCES_H_
#define HONE_CLIENT_CAPTURE_SOURCES_H_

#include <filesystem>
#include <string>

#include "client/capture/build_options.h"
#include "daemon/workload/files.h"

namespace hone::capture {

inline constexpr const char* kSourceName = "kernel.cl";

// A program's source as kSourceName, and the files that it includes, found as its compiler found
// them from the working directory `folder`. All lie side by side, and each #include is rewritten to
// suit. One whose file is not found stays as it is, since an #if may skip it.
Bundle GatherSources(const std::string& source, const BuildOptions& options,
                     const std::filesystem::path& folder);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_SOURCES_H_
