#include "runtime/opencl/first_launch.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <new>
#include <set>
#include <tuple>
#include <vector>

#include "absl/time/clock.h"
#include "runtime/opencl/images.h"

namespace hone::runtime::opencl {
namespace {

// PoCL compiles one variant for grids that are narrower than this, and one for the rest.
constexpr size_t kSmallGridWidth = 65535;
constexpr absl::Duration kLongestRun = absl::Milliseconds(250);
constexpr size_t kMarginBytes = 1 << 20;

// Zeros that cost nothing until touched, with margins to keep overruns off the heap.
class BlankMemory {
 public:
  explicit BlankMemory(size_t size_bytes)
      : length_(size_bytes + 2 * kMarginBytes),
        start_(mmap(nullptr, length_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (start_ == MAP_FAILED) throw std::bad_alloc();
  }
  BlankMemory(const BlankMemory&) = delete;
  BlankMemory& operator=(const BlankMemory&) = delete;
  ~BlankMemory() { munmap(start_, length_); }

  void* data() const { return static_cast<char*>(start_) + kMarginBytes; }

 private:
  size_t length_;
  void* start_;
};

// With the fewest work-groups for which the driver picks the same variant as for the whole launch.
BoundLaunch Shortened(BoundLaunch launch) {
  if (launch.local_size.empty()) return launch;
  const auto widest = std::ranges::max_element(launch.global_size);
  std::vector<size_t> global = launch.local_size;
  if (*widest >= kSmallGridWidth) {
    size_t& width = global[widest - launch.global_size.begin()];
    width *= (kSmallGridWidth + width - 1) / width;
  }
  launch.global_size = global;
  return launch;
}

// The driver compiles before the launch counts as running.
bool AwaitBriefly(const Event& event) {
  absl::Time give_up = absl::InfiniteFuture();
  while (absl::Now() < give_up) {
    const cl_int status = ExecutionStatus(event);
    if (status <= CL_COMPLETE) return status == CL_COMPLETE;
    if (status == CL_RUNNING) give_up = std::min(give_up, absl::Now() + kLongestRun);
    absl::SleepFor(absl::Milliseconds(2));
  }
  return false;
}

}  // namespace

bool CompileByLaunching(const Context& context, Queue& queue, const Module& module,
                        const BoundPlan& plan) {
  std::deque<BlankMemory> blanks;
  std::vector<Memory> memory;
  for (const v1::Buffer& buffer : plan.buffers) {
    memory.push_back(buffer.has_image()
                         ? CreateImage(context, buffer)
                         : CreateBuffer(context, CL_MEM_USE_HOST_PTR, buffer.size_bytes(),
                                        blanks.emplace_back(buffer.size_bytes()).data()));
  }
  CallValues zeros;
  for (const v1::Buffer& scalar : plan.scalars)
    zeros.scalars.resize(zeros.scalars.size() + scalar.size_bytes());
  for (const auto* launches : {&plan.prepare, &plan.launches}) {
    std::set<std::tuple<std::string, std::vector<size_t>, std::vector<size_t>>> launched;
    for (const BoundLaunch& whole : *launches) {
      const BoundLaunch launch = Shortened(whole);
      if (!launched.emplace(launch.kernel, launch.global_size, launch.local_size).second) continue;
      Event done;
      queue.Launch(*module.Load(launch), memory, zeros, {.done = &done});
      queue.Flush();
      if (!AwaitBriefly(done)) return false;
    }
  }
  queue.Finish();
  return true;
}

}  // namespace hone::runtime::opencl
