#include "daemon/worker/program.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/spelling.h"
#include "core/workload/source.h"
#include "daemon/worker/named_types.h"
#include "daemon/worker/signature.h"
#include "daemon/worker/stopwatch.h"

namespace hone {
namespace {

// The log, under its first error as a summary.
std::string BuildDetail(const cl::BuildError& error) {
  std::string log;
  for (const auto& [device, text] : error.getBuildLog()) log += text;
  absl::StripAsciiWhitespace(&log);
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (!absl::StrContains(line, "error")) continue;
    return absl::StartsWith(log, line) ? log : absl::StrCat(line, "\n", log);
  }
  return absl::StrCat(ErrorText(error), "\n", log);
}

// The drivers of these GPUs submit each launch only once the gate has opened, so the gaps between
// launches show the host's latency.
bool SubmitsLate(const Context& context) {
  return !context.is_cpu() && (context.info.vendor() == "amd" || context.info.vendor() == "intel");
}

}  // namespace

Program::Program(const Context& context, v1::Plan plan)
    : context_(context), plan_(std::move(plan)) {
  CheckDeviceLimits(context, plan_);
  NamedTypes types(context, plan_);
  try {
    built_ = types.Build();
  } catch (const cl::BuildError& error) {
    throw Fault{v1::TRIAL_STATUS_BUILD_FAILED,
                RestoreLineNumbers(BuildDetail(error), plan_.source())};
  }
  const std::vector<std::string> names =
      absl::StrSplit(built_.getInfo<CL_PROGRAM_KERNEL_NAMES>(), ';', absl::SkipEmpty());
  for (const v1::Launch& launch : plan_.launches()) {
    if (std::ranges::find(names, launch.kernel()) == names.end()) {
      throw Fault{v1::TRIAL_STATUS_BUILD_FAILED,
                  absl::StrCat("the source has no kernel \"", launch.kernel(), "\"",
                               Suggestion(launch.kernel(), names))};
    }
    CheckArguments(context, plan_, launch, kernels_.emplace_back(built_, launch.kernel().c_str()),
                   types);
    auto local_bytes = static_cast<int64_t>(
        kernels_.back().getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(context.device));
    for (const v1::Argument& argument : launch.arguments()) local_bytes += argument.local_bytes();
    local_bytes_ = std::max(local_bytes_, local_bytes);
  }
}

cl::Event Program::Enqueue(int index, const BuffersByName& buffers,
                           const std::vector<int64_t>& global_size,
                           const std::vector<cl::Event>& after) {
  const v1::Launch& launch = plan_.launches(index);
  cl::Kernel& kernel = kernels_[index];
  cl::Event event;
  try {
    for (int k = 0; k < launch.arguments_size(); ++k) {
      const v1::Argument& argument = launch.arguments(k);
      if (argument.has_buffer()) {
        kernel.setArg(k, buffers.at(argument.buffer()));
      } else {
        SetValue(kernel, k, argument);
      }
    }
    context_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, Range(global_size),
                                        Range(launch.local_size()), &after, &event);
  } catch (const cl::Error& error) {
    throw Fault{v1::TRIAL_STATUS_LAUNCH_FAILED,
                absl::StrCat(ErrorText(error), " for kernel ", launch.kernel(), " with global [",
                             absl::StrJoin(global_size, ", "), "] and local [",
                             absl::StrJoin(launch.local_size(), ", "), "]"),
                /*tainted=*/true};
  }
  return event;
}

absl::Duration Program::Run(const BuffersByName& buffers,
                            const std::function<void()>& before_launch) {
  Stopwatch stopwatch(context_);
  // Nothing starts until all is queued, so the host's latency falls between no two launches.
  cl::UserEvent gate(context_.context);
  std::vector<cl::Event> events;
  for (int k = 0; k < plan_.launches_size(); ++k) {
    if (before_launch) before_launch();
    const auto& global = plan_.launches(k).global_size();
    events.push_back(Enqueue(k, buffers, {global.begin(), global.end()},
                             std::vector<cl::Event>(k == 0 ? 1 : 0, gate)));
  }
  try {
    stopwatch.Restart();
    gate.setStatus(CL_COMPLETE);
    const Stopwatch::Reading reading = stopwatch.Stop(events);
    context_.tally.kernel_time += reading.busy;
    context_.tally.launch_count += std::ssize(events);
    ++context_.tally.run_count;
    const bool counts_gaps =
        std::exchange(has_run_, true) && !before_launch && !SubmitsLate(context_);
    return counts_gaps ? reading.elapsed : reading.busy;
  } catch (const cl::Error& error) {
    throw Fault{v1::TRIAL_STATUS_CRASHED,
                absl::StrCat("the device failed while it ran, as it does on a bad address: ",
                             ErrorText(error)),
                /*tainted=*/true};
  }
}

}  // namespace hone
