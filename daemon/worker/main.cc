// hone-worker: the only one of Hone's processes that loads an OpenCL driver. honed starts it.

#include <cstdlib>
#include <iostream>

#include "core/base/child.h"
#include "daemon/worker/handler.h"

int main() {
  if (!hone::BecomeDaemonsChild()) {
    std::cerr << "hone-worker is started by honed; see `hone --help`\n";
    return 2;
  }

  hone::Channel channel{hone::Descriptor(hone::kWorkerDescriptor)};
  hone::Handler handler;
  hone::worker::Request request;
  while (channel.Receive(request).ok() && channel.Send(handler.Handle(request)).ok()) {
  }
  std::_Exit(0);  // A driver's own clean-up can hang behind a kernel.
}
