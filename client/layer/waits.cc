#include <optional>
#include <tuple>
#include <utility>

#include "client/layer/capture.h"
#include "client/layer/device_timing.h"
#include "client/layer/hooks.h"

namespace hone::layer {
namespace {

constexpr int kNeverBlocks = 0;

using WaitClock = std::chrono::steady_clock;

// When this thread began to poll for a command that it has not yet seen end.
constinit thread_local std::optional<WaitClock::time_point> polling_since;

void AfterBlocking(cl_command_queue queue, WaitClock::time_point start) {
  TheWaitAccounting().NoteWait(queue, WaitClock::now() - start);
  polling_since.reset();
  ProcessFinishedCommands(MayBlock::kYes);
}

cl_int Finish(cl_command_queue queue) {
  const WaitClock::time_point start = WaitClock::now();
  const cl_int status = driver.clFinish(queue);
  AfterBlocking(queue, start);
  return status;
}

cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  const WaitClock::time_point start = WaitClock::now();
  const cl_int status = driver.clWaitForEvents(count, events);
  AfterBlocking(nullptr, start);
  return status;
}

// A program that polls, or that waits for a callback, may never make a call that blocks.
cl_int GetEventInfo(cl_event event, cl_event_info name, size_t room, void* value, size_t* size) {
  const cl_int status = driver.clGetEventInfo(event, name, room, value, size);
  if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr) {
    return status;
  }
  const bool pending = *static_cast<cl_int*>(value) > CL_COMPLETE;
  if (pending && !polling_since) polling_since = WaitClock::now();
  if (!pending && polling_since) {
    TheWaitAccounting().NoteWait(nullptr,
                                 WaitClock::now() - *std::exchange(polling_since, std::nullopt));
  }
  ProcessFinishedCommands(MayBlock::kNo);
  return status;
}

cl_int ReleaseQueue(cl_command_queue queue) {
  const cl_int status = driver.clReleaseCommandQueue(queue);
  ProcessFinishedCommands(MayBlock::kNo);
  return status;
}

// Wraps a call that moves data. `kBlocking` is the position of its `blocking` parameter.
template <auto kEntry, int kBlocking, typename Result, typename... Parameters>
Result Transfer(cl_command_queue queue, Parameters... parameters) {
  std::tuple call(queue, parameters...);
  const CommandEvent event(std::get<cl_event*>(call), IsRecording());
  std::get<cl_event*>(call) = event.place();
  bool blocks = false;
  if constexpr (kBlocking != kNeverBlocks) blocks = std::get<kBlocking>(call) != CL_FALSE;
  const WaitClock::time_point start = WaitClock::now();
  const Result result = std::apply(driver.*kEntry, call);
  const bool accepted = std::is_pointer_v<Result> ? result != Result{} : result == Result{};
  if (accepted && IsRecording()) {
    IgnoreExceptions(
        [&] { TimeOnDevice(queue, *event.place(), session->shared().transfer_time_ns); });
  }
  blocks ? AfterBlocking(queue, start) : ProcessFinishedCommands(MayBlock::kNo);
  return result;
}

template <auto kEntry, int kBlocking>
void HookTransfer(DriverCalls& hooks) {
  hooks.*kEntry = Transfer<kEntry, kBlocking>;
}

}  // namespace

WaitAccounting& TheWaitAccounting() {
  static WaitAccounting& accounting = *new WaitAccounting;
  return accounting;
}

void ProcessFinishedCommands(MayBlock may_block) {
  IgnoreExceptions([&] {
    if (IsRecording()) CollectTimes(may_block);
    Capture::SaveFinished(may_block);
  });
}

void HookWaits(DriverCalls& hooks) {
  TheWaitAccounting();  // Allocate it now, while an exception cannot reach the program.
  hooks.clFinish = Finish;
  hooks.clWaitForEvents = WaitForEvents;
  hooks.clGetEventInfo = GetEventInfo;
  hooks.clReleaseCommandQueue = ReleaseQueue;
  HookTransfer<&DriverCalls::clEnqueueReadBuffer, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueWriteBuffer, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueReadBufferRect, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueWriteBufferRect, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueReadImage, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueWriteImage, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueMapBuffer, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueMapImage, 2>(hooks);
  HookTransfer<&DriverCalls::clEnqueueUnmapMemObject, kNeverBlocks>(hooks);
  HookTransfer<&DriverCalls::clEnqueueSVMMemcpy, 1>(hooks);
  HookTransfer<&DriverCalls::clEnqueueSVMMap, 1>(hooks);
  HookTransfer<&DriverCalls::clEnqueueSVMUnmap, kNeverBlocks>(hooks);
}

}  // namespace hone::layer
