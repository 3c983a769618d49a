// hone-worker: builds, checks and times candidates for honed, which loads no driver itself.

#include <cstdlib>
#include <iostream>

#include "core/base/child.h"
#include "daemon/worker/handler.h"
#include "runtime/opencl/backend.h"

int main() {
  if (!hone::BecomeDaemonsChild()) {
    std::cerr << "hone-worker is started by honed; see `hone --help`\n";
    return 2;
  }

  hone::Channel channel{hone::Descriptor(hone::kWorkerDescriptor)};
  const auto backend = hone::runtime::opencl::MakeBackend();
  hone::Handler handler(*backend);
  hone::worker::Request request;
  while (channel.Receive(request).ok() && channel.Send(handler.Handle(request)).ok()) {
  }
  std::_Exit(0);  // A driver's own clean-up can hang behind a kernel.
}
