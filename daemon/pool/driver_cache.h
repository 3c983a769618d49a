// The drivers' own disk caches are Hone's build cache: they carry a build from a builder to the
// timing worker, to other sizes, and across restarts. Hone gives them a folder and bounds it.

#ifndef HONE_DAEMON_POOL_DRIVER_CACHE_H_
#define HONE_DAEMON_POOL_DRIVER_CACHE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "hone/v1/device.pb.h"

namespace hone {

inline bool IsPoclCpu(const v1::Device& device) {
  return device.platform() == "Portable Computing Language" && device.type() == v1::DEVICE_TYPE_CPU;
}

// Sets the workers' `variables` so that each driver's cache is on and, unless the user has placed
// it, under `folder`. Creates and gives all the folders that drivers are to write in.
std::vector<std::filesystem::path> SetUpDriverCaches(const std::filesystem::path& folder,
                                                     int64_t limit_bytes,
                                                     std::map<std::string, std::string>& variables);

// Removes the least recently used builds under `folder` until they fit the limit, but none that was
// used within `spared`, since a worker may be at it. NVIDIA's driver keeps to the limit itself.
void TrimDriverCache(const std::filesystem::path& folder, int64_t limit_bytes,
                     std::chrono::seconds spared = {});

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DRIVER_CACHE_H_
