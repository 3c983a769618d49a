#include "client/layer/stopwatch.h"

#include <deque>
#include <map>
#include <mutex>
#include <vector>

namespace hone::layer {
namespace {

struct Timing {
  cl_command_queue queue;
  Owned<cl_event> event;
  std::atomic<int64_t>* total_ns;
};

// A launch may come from a driver's callback, under the driver's locks, so it waits only for
// `arriving`, under which the driver is never called.
struct Timings {
  std::mutex arriving;
  std::vector<Timing> arrived;
  std::mutex collecting;
  std::map<cl_command_queue, std::deque<Timing>> by_queue;
};

Timings& AllTimings() {
  static Timings& timings = *new Timings;
  return timings;
}

void Collect(std::unique_lock<std::mutex> collecting) {
  if (!collecting) return;
  Timings& all = AllTimings();
  {
    const std::scoped_lock lock(all.arriving);
    for (Timing& timing : all.arrived) all.by_queue[timing.queue].push_back(std::move(timing));
    all.arrived.clear();
  }
  std::vector<Timing> ended;
  for (auto& [queue, timings] : all.by_queue) {
    for (; !timings.empty() && StatusOf(timings[0].event.get()) <= CL_COMPLETE;
         timings.pop_front()) {
      const Timing& timing = ended.emplace_back(std::move(timings[0]));
      const auto query = driver.clGetEventProfilingInfo;
      const auto start = Info<cl_ulong>(query, timing.event.get(), CL_PROFILING_COMMAND_START);
      const auto end = Info<cl_ulong>(query, timing.event.get(), CL_PROFILING_COMMAND_END);
      if (start != 0 && end > start) *timing.total_ns += static_cast<int64_t>(end - start);
    }
  }
  std::erase_if(all.by_queue, [](const auto& entry) { return entry.second.empty(); });
  collecting.unlock();  // Releasing the events may run the program's destructor callbacks.
}

}  // namespace

void TimeOnDevice(cl_command_queue queue, cl_event event, std::atomic<int64_t>& total_ns) {
  if (driver.clRetainEvent(event) != CL_SUCCESS) return;
  Timing timing{queue, Owned<cl_event>(event), &total_ns};
  Timings& all = AllTimings();
  const std::scoped_lock lock(all.arriving);
  all.arrived.push_back(std::move(timing));
}

void CollectTimes(MayBlock may_block) {
  std::mutex& mutex = AllTimings().collecting;
  Collect(may_block == MayBlock::kYes ? std::unique_lock(mutex)
                                      : std::unique_lock(mutex, std::try_to_lock));
}

}  // namespace hone::layer
