#include "client/layer/waits.h"

#include <optional>
#include <tuple>
#include <utility>

#include "client/layer/capture.h"
#include "client/layer/stopwatch.h"

namespace hone::layer {
namespace {

constexpr int kNeverBlocks = 0;

using Clock = std::chrono::steady_clock;

// When this thread began to poll for a command that it has yet to see end.
constinit thread_local std::optional<Clock::time_point> polling_since;

void AfterBlocking(cl_command_queue queue, Clock::time_point start) {
  TheBacklog().Charge(queue, Clock::now() - start);
  polling_since.reset();
  CatchUp(MayBlock::kYes);
}

cl_int Finish(cl_command_queue queue) {
  const Clock::time_point start = Clock::now();
  const cl_int status = driver.clFinish(queue);
  AfterBlocking(queue, start);
  return status;
}

cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  const Clock::time_point start = Clock::now();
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
  if (pending && !polling_since) polling_since = Clock::now();
  if (!pending && polling_since) {
    TheBacklog().Charge(nullptr, Clock::now() - *std::exchange(polling_since, std::nullopt));
  }
  CatchUp(MayBlock::kNo);
  return status;
}

cl_int ReleaseQueue(cl_command_queue queue) {
  const cl_int status = driver.clReleaseCommandQueue(queue);
  CatchUp(MayBlock::kNo);
  return status;
}

// `kBlocking` is the position of the parameter that says whether the call blocks.
template <auto kEntry, int kBlocking, typename Result, typename... Parameters>
Result Transfer(cl_command_queue queue, Parameters... parameters) {
  std::tuple call(queue, parameters...);
  const CommandEvent event(std::get<cl_event*>(call), Recording());
  std::get<cl_event*>(call) = event.place();
  bool blocks = false;
  if constexpr (kBlocking != kNeverBlocks) blocks = std::get<kBlocking>(call) != CL_FALSE;
  const Clock::time_point start = Clock::now();
  const Result result = std::apply(driver.*kEntry, call);
  const bool accepted = std::is_pointer_v<Result> ? result != Result{} : result == Result{};
  if (accepted && Recording()) {
    Quietly([&] { TimeOnDevice(queue, *event.place(), session->board().transfer_time_ns); });
  }
  blocks ? AfterBlocking(queue, start) : CatchUp(MayBlock::kNo);
  return result;
}

template <auto kEntry, int kBlocking>
void HookTransfer(DriverCalls& hooks) {
  hooks.*kEntry = Transfer<kEntry, kBlocking>;
}

}  // namespace

Backlog& TheBacklog() {
  static Backlog& backlog = *new Backlog;
  return backlog;
}

void CatchUp(MayBlock may_block) {
  Quietly([&] {
    if (Recording()) CollectTimes(may_block);
    Capture::SaveFinished(may_block);
  });
}

void HookWaits(DriverCalls& hooks) {
  TheBacklog();  // Made now, while a lack of memory cannot reach the program.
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
