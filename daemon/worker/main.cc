// hone-worker: the only one of Hone's processes that loads an OpenCL driver. honed starts it.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "daemon/channel/channel.h"
#include "daemon/worker/handler.h"

int main() {
  if (fcntl(hone::kWorkerDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::cerr << "hone-worker is started by honed; see `hone --help`\n";
    return 2;
  }
  // Even in the middle of a kernel that never ends, a worker goes when its daemon does.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Crashes are routine here, and if memory runs out this process is the one to lose.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  hone::Channel channel{hone::Descriptor(hone::kWorkerDescriptor)};
  hone::Handler handler;
  hone::worker::Request request;
  while (channel.Receive(request).ok() && channel.Send(handler.Handle(request)).ok()) {
  }
  std::_Exit(0);  // A driver's own clean-up can hang behind a kernel.
}
