#ifndef HONE_DAEMON_POOL_HOST_LIMITS_H_
#define HONE_DAEMON_POOL_HOST_LIMITS_H_

#include <cstdint>
#include <filesystem>

namespace hone {

// What this process and its children may use of the machine.
struct HostLimits {
  int64_t core_count = 1;
  int64_t memory_bytes = 0;
};

// Heeds the process's affinity, and the control groups with which containers and services are
// limited. `root` is the folder that holds proc/ and sys/.
HostLimits FindHostLimits(const std::filesystem::path& root = "/");

}  // namespace hone

#endif  // HONE_DAEMON_POOL_HOST_LIMITS_H_
