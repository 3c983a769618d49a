#include "client/layer/waits.h"

#include <tuple>

#include "client/layer/capture.h"
#include "client/layer/stopwatch.h"

namespace hone::layer {
namespace {

constexpr int kNeverBlocks = 0;

void CatchUp() {
  Quietly([] {
    if (Recording()) CollectTimes();
    Capture::SaveFinished();
  });
}

template <auto kEntry, typename... Parameters>
cl_int Wait(Parameters... parameters) {
  const cl_int status = (driver.*kEntry)(parameters...);
  CatchUp();
  return status;
}

// `kBlocking` is the position of the parameter that says whether the call blocks.
template <auto kEntry, int kBlocking, typename Result, typename... Parameters>
Result Transfer(cl_command_queue queue, Parameters... parameters) {
  std::tuple call(queue, parameters...);
  const CommandEvent event(std::get<cl_event*>(call), Recording());
  std::get<cl_event*>(call) = event.place();
  const Result result = std::apply(driver.*kEntry, call);
  const bool accepted = std::is_pointer_v<Result> ? result != Result{} : result == Result{};
  if (accepted && Recording()) {
    Quietly([&] { TimeOnDevice(queue, *event.place(), session->board().transfer_time_ns); });
  }
  if constexpr (kBlocking != kNeverBlocks) {
    if (std::get<kBlocking>(call) != CL_FALSE) CatchUp();
  }
  return result;
}

template <auto kEntry, int kBlocking>
void HookTransfer(cl_icd_dispatch& hooks) {
  hooks.*kEntry = Transfer<kEntry, kBlocking>;
}

}  // namespace

void HookWaits(cl_icd_dispatch& hooks) {
  using Table = cl_icd_dispatch;
  hooks.clFinish = Wait<&Table::clFinish>;
  hooks.clWaitForEvents = Wait<&Table::clWaitForEvents>;
  HookTransfer<&Table::clEnqueueReadBuffer, 2>(hooks);
  HookTransfer<&Table::clEnqueueWriteBuffer, 2>(hooks);
  HookTransfer<&Table::clEnqueueReadBufferRect, 2>(hooks);
  HookTransfer<&Table::clEnqueueWriteBufferRect, 2>(hooks);
  HookTransfer<&Table::clEnqueueReadImage, 2>(hooks);
  HookTransfer<&Table::clEnqueueWriteImage, 2>(hooks);
  HookTransfer<&Table::clEnqueueMapBuffer, 2>(hooks);
  HookTransfer<&Table::clEnqueueMapImage, 2>(hooks);
  HookTransfer<&Table::clEnqueueUnmapMemObject, kNeverBlocks>(hooks);
  HookTransfer<&Table::clEnqueueSVMMemcpy, 1>(hooks);
  HookTransfer<&Table::clEnqueueSVMMap, 1>(hooks);
  HookTransfer<&Table::clEnqueueSVMUnmap, kNeverBlocks>(hooks);
}

}  // namespace hone::layer
