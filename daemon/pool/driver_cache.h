// The drivers' own disk caches are Hone's build cache: they carry a build from a builder to the
// timing worker, to other sizes, and across restarts. Hone gives them a folder and bounds it.

#ifndef HONE_DAEMON_POOL_DRIVER_CACHE_H_
#define HONE_DAEMON_POOL_DRIVER_CACHE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/base/environment.h"

namespace hone {

// Sets the workers' `variables` so that each driver's cache is on and, unless the user has placed
// it, under `folder`. Creates and returns all the folders that drivers will write in.
std::vector<std::filesystem::path> SetUpDriverCaches(const std::filesystem::path& folder,
                                                     int64_t limit_bytes, Variables& variables);

// Removes the least recently used builds under `folder` until the rest fit the limit. Builds used
// within `spared` stay, since a worker may be using them. NVIDIA's driver trims its own cache.
void TrimDriverCache(const std::filesystem::path& folder, int64_t limit_bytes,
                     std::chrono::seconds spared = {});

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DRIVER_CACHE_H_
