#include "daemon/pool/host_limits.h"

#include <unistd.h>

#include <fstream>
#include <string>

#include "gtest/gtest.h"

namespace hone {
namespace {

class HostLimitsTest : public testing::Test {
 protected:
  ~HostLimitsTest() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << "\n";
  }

  void ExpectLimits(const HostLimits& expected) const {
    const HostLimits found = FindHostLimits(root_);
    EXPECT_EQ(found.core_count, expected.core_count);
    EXPECT_EQ(found.memory_bytes, expected.memory_bytes);
  }

  const std::filesystem::path root_ = testing::TempDir() + "hone-host-" + std::to_string(getpid());
  const HostLimits machine_ = FindHostLimits(root_);
};

TEST_F(HostLimitsTest, TakesTheTightestOfAGroupAndThoseAboveIt) {
  Write("proc/self/cgroup", "0::/pods/mine");
  Write("sys/fs/cgroup/pods/cpu.max", "50000 100000");
  Write("sys/fs/cgroup/pods/memory.max", "8192");
  Write("sys/fs/cgroup/pods/mine/cpu.max", "max 100000");
  Write("sys/fs/cgroup/pods/mine/memory.max", "4096");
  ExpectLimits({.core_count = 1, .memory_bytes = 4096});
}

TEST_F(HostLimitsTest, ReadsVersionOneInAContainerThatSeesItsGroupAsTheTopmost) {
  Write("proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096");
  ExpectLimits({.core_count = 1, .memory_bytes = 4096});
}

TEST_F(HostLimitsTest, GivesTheWholeMachineToGroupsWithoutLimits) {
  Write("proc/self/cgroup", "4:memory:/\n3:cpu:/\n0::/");
  Write("sys/fs/cgroup/cpu.max", "max 100000");
  Write("sys/fs/cgroup/memory.max", "max");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_GT(machine_.memory_bytes, 4096);
  ExpectLimits(machine_);
}

}  // namespace
}  // namespace hone
