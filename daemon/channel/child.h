#ifndef HONE_DAEMON_CHANNEL_CHILD_H_
#define HONE_DAEMON_CHANNEL_CHILD_H_

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "daemon/channel/channel.h"

namespace hone {

// Sets up a process that honed has spawned. False if it was started otherwise, with no channel.
inline bool BecomeDaemonsChild() {
  if (fcntl(kWorkerDescriptor, F_SETFD, FD_CLOEXEC) != 0) return false;
  // Even in the middle of a kernel that never ends, it goes when its daemon does.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Crashes are routine here, and if memory runs out this process is the one to lose.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  return true;
}

}  // namespace hone

#endif  // HONE_DAEMON_CHANNEL_CHILD_H_
