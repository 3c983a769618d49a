#include "daemon/worker/loaded_plan.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

// A driver refuses a launch once an earlier one has crashed, which is then the fault to report.
void RequireNoCrash(runtime::Queue& queue) try {
  queue.Finish();
} catch (const runtime::DeviceError& error) {
  throw CrashFault(error);
}

}  // namespace

BuiltPlan BuildPlan(const runtime::Device& device, runtime::ModuleCache& modules,
                    const v1::Plan& plan) {
  BuiltPlan built{.bound = runtime::Bind(plan).value()};
  device.CheckLimits(built.bound);
  for (const v1::Buffer& scratch : plan.scratch()) {
    if (scratch.size_bytes() + 2 * kGuardBytes <= device.info().max_allocation_bytes()) continue;
    throw runtime::CandidateFault(
        v1::TRIAL_STATUS_LAUNCH_FAILED,
        absl::StrCat("scratch buffer ", scratch.name(), " needs ", scratch.size_bytes(),
                     " bytes and two guards, but the device allocates at most ",
                     device.info().max_allocation_bytes()));
  }
  built.module = modules.Get(plan);
  built.local_bytes = built.module->Check(built.bound);
  return built;
}

absl::Duration LoadedPlan::Run(std::span<const runtime::Memory> memory,
                               const runtime::CallValues& values,
                               const std::function<void()>& before_launch,
                               const std::function<void()>& after_launches) {
  runtime::Device& device = context_.device();
  context_.stopwatch().Start();
  // A hold lets nothing start until all is queued, which keeps the host's latency out of the gaps.
  std::vector<runtime::Event> holds;
  if (device.should_hold_timed_launches()) holds.push_back(device.MakeHostEvent());
  std::vector<runtime::Event> events;
  try {
    runner_.Enqueue(context_.queue(), memory, values, holds, &events, before_launch);
  } catch (const runtime::CandidateFault&) {
    if (holds.empty()) RequireNoCrash(context_.queue());
    throw;
  }
  try {
    if (!holds.empty()) {
      context_.stopwatch().Restart();
      device.Complete(holds.front());
    }
    // The host's clock would count the time that queuing takes.
    const bool queues_early = context_.stopwatch().uses_device_clock();
    if (queues_early) after_launches();
    const runtime::Stopwatch::Reading reading = context_.stopwatch().Stop(events);
    if (!queues_early) after_launches();
    context_.CountRuns(1, std::ssize(events), reading.busy);
    const bool counts_gaps =
        std::exchange(has_run_, true) && !before_launch && device.runs_launches_back_to_back();
    return counts_gaps ? reading.elapsed : reading.busy;
  } catch (const runtime::DeviceError& error) {
    throw CrashFault(error);
  }
}

}  // namespace hone
