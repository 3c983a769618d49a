#include "client/layer/device_timing.h"

#include <deque>
#include <map>
#include <mutex>
#include <vector>

namespace hone::layer {
namespace {

struct TimedCommand {
  cl_command_queue queue;
  OwnedHandle<cl_event> event;
  std::atomic<int64_t>* total_ns;
};

// A launch may come from a driver's callback, under the driver's locks. So a launch takes only
// `arrival_mutex`, which guards `arrived` and is never held during a call to the driver.
struct TimedCommands {
  std::mutex arrival_mutex;
  std::vector<TimedCommand> arrived;
  std::mutex collection_mutex;  // Guards `by_queue`.
  std::map<cl_command_queue, std::deque<TimedCommand>> by_queue;
};

TimedCommands& AllTimedCommands() {
  static TimedCommands& commands = *new TimedCommands;
  return commands;
}

}  // namespace

void TimeOnDevice(cl_command_queue queue, cl_event event, std::atomic<int64_t>& total_ns) {
  if (driver.clRetainEvent(event) != CL_SUCCESS) return;
  TimedCommand command{queue, OwnedHandle<cl_event>(event), &total_ns};
  TimedCommands& all = AllTimedCommands();
  const std::scoped_lock lock(all.arrival_mutex);
  all.arrived.push_back(std::move(command));
}

void CollectTimes(MayBlock may_block) {
  TimedCommands& all = AllTimedCommands();
  std::unique_lock collecting(all.collection_mutex, std::try_to_lock);
  if (!collecting && may_block == MayBlock::kNo) return;
  if (!collecting) collecting.lock();
  {
    const std::scoped_lock lock(all.arrival_mutex);
    for (TimedCommand& each : all.arrived) all.by_queue[each.queue].push_back(std::move(each));
    all.arrived.clear();
  }
  std::vector<TimedCommand> ended;
  for (auto& [queue, commands] : all.by_queue) {
    for (; !commands.empty() && StatusOf(commands[0].event.get()) <= CL_COMPLETE;
         commands.pop_front()) {
      const TimedCommand& command = ended.emplace_back(std::move(commands[0]));
      const auto query = driver.clGetEventProfilingInfo;
      const auto start = Info<cl_ulong>(query, command.event.get(), CL_PROFILING_COMMAND_START);
      const auto end = Info<cl_ulong>(query, command.event.get(), CL_PROFILING_COMMAND_END);
      if (start != 0 && end > start) *command.total_ns += static_cast<int64_t>(end - start);
    }
  }
  std::erase_if(all.by_queue, [](const auto& entry) { return entry.second.empty(); });
  collecting.unlock();  // Releasing the events may run the program's destructor callbacks.
}

}  // namespace hone::layer
