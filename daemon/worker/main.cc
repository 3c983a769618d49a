// hone-worker: builds, checks and times candidates for honed, which loads no driver itself.

#include <malloc.h>

#include <cstdlib>
#include <iostream>

#include "core/base/child.h"
#include "core/base/tool_flags.h"
#include "daemon/worker/handler.h"
#include "daemon/worker/under_tool.h"
#include "runtime/combined_backend.h"
#include "runtime/cuda/backend.h"
#include "runtime/opencl/backend.h"

namespace {

// A compiler frees its memory after each build. Keeping that from the kernel saves the next build
// thousands of page faults.
void KeepFreedMemory() {
  constexpr int kMostKeptBytes = 128 << 20;
  constexpr int kLargestHeapBlockBytes = 32 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, kMostKeptBytes);
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlockBytes);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

int main(int argc, char** argv) {
  const std::string flag = argc > 1 ? argv[1] : "";
  const bool is_under_tool = flag == hone::kUnderToolFlag;
  if (!(is_under_tool ? hone::BecomeToolsChild() : hone::BecomeDaemonsChild())) {
    std::cerr << "hone-worker is started by honed; see `hone --help`\n";
    return 2;
  }

  if (flag == hone::kRunToolFlag && argc > 2) hone::RunTool(argv + 2);
  KeepFreedMemory();

  hone::Channel channel{hone::Descriptor(hone::kWorkerDescriptor)};
  // The daemon names a folder that workers may write in, and trims it.
  const char* const caches = std::getenv("XDG_CACHE_HOME");  // NOLINT(concurrency-mt-unsafe)
  std::map<hone::v1::Language, std::unique_ptr<hone::runtime::Backend>> backends;
  backends[hone::v1::LANGUAGE_OPENCL] = hone::runtime::opencl::MakeBackend();
  backends[hone::v1::LANGUAGE_CUDA] =
      hone::runtime::cuda::MakeBackend(caches != nullptr ? std::string(caches) + "/cubins" : "");
  const auto backend = hone::runtime::Combine(std::move(backends));
  hone::Handler handler(*backend);
  hone::worker::Request request;
  while (channel.Receive(request).ok() && channel.Send(handler.Handle(request)).ok()) {
    if (is_under_tool && request.has_simulate()) break;
  }
  std::_Exit(0);  // A driver's own clean-up can hang behind a kernel.
}
