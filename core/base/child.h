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

// A signal handler. A driver often crashes after a system call has failed, so this prints the
// crashing thread's errno, which tells the daemon that the candidate is not at fault.
inline void ReportShortageAndCrash(int signal) {
  const int error = errno;
  if (error == ENOMEM || error == ENOSPC || error == EDQUOT || error == EMFILE || error == EIO) {
    const char* const text = strerrordesc_np(error);
    std::ignore = write(STDERR_FILENO, text, std::strlen(text));
  }
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

// With capabilities, a worker that runs as root could read the daemon's /proc files in spite of
// Landlock, among other things.
inline void DropCapabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  syscall(SYS_capset, &header, none.data());
}

// Sandboxes a process that honed has spawned. Call it before starting any thread. Returns false if
// the process has no channel, which means that honed did not start it.
inline bool BecomeDaemonsChild() {
  if (fcntl(kWorkerDescriptor, F_SETFD, FD_CLOEXEC) != 0) return false;
  // The process must die with its daemon, even in the middle of a kernel that never ends.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Crashes are routine, so dump no core. If memory runs out, Linux should kill this process first.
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
