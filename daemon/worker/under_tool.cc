#include "daemon/worker/under_tool.h"

#include <unistd.h>

#include "core/base/child.h"

namespace hone {

void RunTool(char** command) {
  fcntl(kWorkerDescriptor, F_SETFD, 0);
  execv(command[0], command);
  std::perror(command[0]);
  std::_Exit(1);
}

bool BecomeToolsChild() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Standard output is the tool's, so that nothing a kernel prints is taken for its report.
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  return dup2(nowhere.get(), STDOUT_FILENO) >= 0 &&
         fcntl(kWorkerDescriptor, F_SETFD, FD_CLOEXEC) == 0;
}

}  // namespace hone
