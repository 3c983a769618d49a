#include "daemon/worker/primer.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <new>

#include "absl/time/clock.h"

namespace hone {
namespace {

// PoCL compiles one variant for grids that are narrower than this, and one for the rest.
constexpr int64_t kSmallGridWidth = 65535;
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

// The fewest work-groups for which the driver picks the same variant as for the whole launch.
std::vector<int64_t> Sliver(const v1::Launch& launch) {
  if (launch.local_size().empty())
    return {launch.global_size().begin(), launch.global_size().end()};
  std::vector<int64_t> global(launch.local_size().begin(), launch.local_size().end());
  const auto widest = std::ranges::max_element(launch.global_size());
  if (*widest >= kSmallGridWidth) {
    int64_t& width = global[widest - launch.global_size().begin()];
    width *= (kSmallGridWidth + width - 1) / width;
  }
  return global;
}

// The driver compiles before the launch counts as running.
bool AwaitBriefly(const cl::Event& event) {
  absl::Time give_up = absl::InfiniteFuture();
  while (absl::Now() < give_up) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status <= CL_COMPLETE) return status == CL_COMPLETE;
    if (status == CL_RUNNING) give_up = std::min(give_up, absl::Now() + kLongestRun);
    absl::SleepFor(absl::Milliseconds(2));
  }
  return false;
}

}  // namespace

bool Prime(const Context& context, Program& program) {
  const v1::Plan& plan = program.plan();
  std::deque<BlankMemory> memory;
  BuffersByName buffers;
  for (const auto* list : {&plan.buffers(), &plan.scratch()}) {
    for (const v1::Buffer& buffer : *list) {
      buffers[buffer.name()] = cl::Buffer(context.context, CL_MEM_USE_HOST_PTR, buffer.size_bytes(),
                                          memory.emplace_back(buffer.size_bytes()).data());
    }
  }
  for (int k = 0; k < plan.launches_size(); ++k) {
    const cl::Event event = program.Enqueue(k, buffers, Sliver(plan.launches(k)));
    context.queue.flush();
    if (!AwaitBriefly(event)) return false;
  }
  context.queue.finish();
  return true;
}

}  // namespace hone
