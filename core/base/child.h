#ifndef HONE_CORE_BASE_CHILD_H_
#define HONE_CORE_BASE_CHILD_H_

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <tuple>

#include "core/base/channel.h"

namespace hone {

// A driver often crashes where a call to the system has failed. The crashing thread's errno then
// tells the daemon that the machine is to blame.
inline void ReportShortageAndCrash(int signal) {
  const int error = errno;
  if (error == ENOMEM || error == ENOSPC || error == EDQUOT || error == EMFILE || error == EIO) {
    const char* const text = strerrordesc_np(error);
    std::ignore = write(STDERR_FILENO, text, std::strlen(text));
  }
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

// With them, a worker of root's could read the daemon's /proc files in spite of Landlock, and
// worse.
inline void DropCapabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  syscall(SYS_capset, &header, none.data());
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
  DropCapabilities();
  for (const int signal : {SIGABRT, SIGBUS, SIGSEGV})
    std::ignore = std::signal(signal, ReportShortageAndCrash);
  close(kRulesetDescriptor);
  return true;
}

}  // namespace hone

#endif  // HONE_CORE_BASE_CHILD_H_
