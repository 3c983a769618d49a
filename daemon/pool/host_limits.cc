#include "daemon/pool/host_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace hone {
namespace {

// Each limit has one name in version 2 of control groups, and another in version 1. A group without
// a limit has no such file, or has "max" or -1 in it, and so leaves a number that is not positive.
void ApplyGroupLimits(const std::filesystem::path& group, HostLimits& limits) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0)
    limits.core_count = std::min(limits.core_count, (quota - 1) / period + 1);

  int64_t memory_bytes = 0;
  std::ifstream(group / "memory.max") >> memory_bytes;
  std::ifstream(group / "memory.limit_in_bytes") >> memory_bytes;
  if (memory_bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, memory_bytes);
}

}  // namespace

HostLimits FindHostLimits(const std::filesystem::path& root) {
  HostLimits limits{.memory_bytes = sysconf(_SC_PHYS_PAGES) * getpagesize()};
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) limits.core_count = CPU_COUNT(&allowed);

  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // The fields are a number, the controllers (none in version 2) and the group's path.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    // Every group above limits it too. A container may see its own group as the topmost.
    std::filesystem::path group = root / "sys/fs/cgroup" / fields.at(1);
    ApplyGroupLimits(group, limits);
    for (const std::filesystem::path& name : std::filesystem::path(fields.at(2)).relative_path())
      ApplyGroupLimits(group /= name, limits);
  }
  return limits;
}

}  // namespace hone
