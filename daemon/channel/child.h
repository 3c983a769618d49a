#ifndef HONE_DAEMON_CHANNEL_CHILD_H_
#define HONE_DAEMON_CHANNEL_CHILD_H_

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "daemon/channel/channel.h"

namespace hone {

// With these, a worker of root's could read the daemon's /proc files in spite of Landlock.
inline void DropPryingCapabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return;
  for (const int capability : {CAP_SYS_ADMIN, CAP_PERFMON, CAP_SYS_PTRACE}) {
    __user_cap_data_struct& set = sets[CAP_TO_INDEX(capability)];
    for (uint32_t* mask : {&set.effective, &set.permitted, &set.inheritable})
      *mask &= ~CAP_TO_MASK(capability);
  }
  syscall(SYS_capset, &header, sets.data());
}

// Sets up a process that honed has spawned, before it has other threads. False if it was started
// otherwise, with no channel.
inline bool BecomeDaemonsChild() {
  if (fcntl(kWorkerDescriptor, F_SETFD, FD_CLOEXEC) != 0) return false;
  // Even in the middle of a kernel that never ends, it goes when its daemon does.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Crashes are routine here, and if memory runs out this process is the one to lose.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const bool has_rules = fcntl(kRulesetDescriptor, F_GETFD) >= 0;
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      (has_rules && syscall(SYS_landlock_restrict_self, kRulesetDescriptor, 0) != 0)) {
    std::perror("cannot enter the sandbox");
    std::_Exit(1);
  }
  if (has_rules) DropPryingCapabilities();
  close(kRulesetDescriptor);
  return true;
}

}  // namespace hone

#endif  // HONE_DAEMON_CHANNEL_CHILD_H_
