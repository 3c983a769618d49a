#include <algorithm>

#include "client/layer/capture.h"
#include "client/layer/device_timing.h"
#include "client/layer/file_io.h"
#include "client/layer/hooks.h"
#include "client/layer/kernels.h"

namespace hone::layer {
namespace {

// A launch that is made only a few times cannot repay its capture in this run, however large it is.
constexpr int64_t kLeastLaunches = 4;

constexpr uint32_t kMostProbes = 128;
constexpr std::chrono::seconds kDecisionTimeout(5);

uint64_t SlotId(uint64_t id, const Shape& shape) {
  for (const Extents& extents : {shape.global, shape.local}) {
    for (const uint64_t extent : extents) {
      id = (id ^ extent) * 0x9E3779B97F4A7C15;
      id ^= id >> 29;
    }
  }
  return id | 1;
}

struct Probe {
  LaunchSlot* slot = nullptr;
  bool claimed = false;  // If true, the slot is new and the caller must announce it.
};

// The slots form an open-addressed hash table, from which nothing is removed.
Probe ProbeTable(uint64_t id, bool may_claim) {
  for (uint32_t step = 0; step < kMostProbes; ++step) {
    LaunchSlot& slot = session->shared().slots[(id / 2 + step) % SharedState::kSlotCount];
    uint64_t found = slot.id;
    if (found == 0 && !may_claim) break;
    if (found == 0 && slot.id.compare_exchange_strong(found, id)) return {&slot, true};
    if (found == id) return {&slot};
  }
  return {};
}

void Announce(LaunchSlot& slot, uint64_t kernel_id, const Shape& shape) {
  slot.kernel_id = kernel_id;
  slot.shape = shape;
  slot.stage = SlotStage::kUndecided;
  session->WakeSupervisor();
}

LaunchSlot* AwaitDecided(LaunchSlot* slot) {
  static std::atomic<bool> may_wait = true;
  if (slot->stage <= SlotStage::kUndecided && may_wait) {
    if (!session->AwaitDecision(*slot, kDecisionTimeout)) may_wait = false;
  }
  return slot;
}

// Finds or adds the slot for a launch. Null if the table is full. A new slot's first launch waits
// for the supervisor's decision, but after one such wait has timed out, none waits again.
LaunchSlot* FindSlot(cl_kernel kernel, KernelState& state, cl_device_id device,
                     const Shape& shape) {
  const uint64_t kernel_id = KernelId(kernel, state, device);
  const uint64_t id = SlotId(kernel_id, shape);
  if (LaunchSlot* known = ProbeTable(id, /*may_claim=*/false).slot) return AwaitDecided(known);

  const auto [kernel_slot, is_new_kernel] = ProbeTable(kernel_id, /*may_claim=*/true);
  if (kernel_slot == nullptr) return nullptr;
  if (is_new_kernel) {
    const std::string record = Encode(DescribeKernel(kernel, state, device));
    if (session->SupervisorIsAlive()) AppendToFile(session->KernelPath(kernel_id), record);
    Announce(*kernel_slot, kernel_id, {});
  }
  if (AwaitDecided(kernel_slot)->shape_count >= SharedState::kMostShapes) return kernel_slot;

  const auto [slot, is_new] = ProbeTable(id, /*may_claim=*/true);
  if (is_new) {
    ++kernel_slot->shape_count;
    Announce(*slot, kernel_id, shape);
  }
  return slot != nullptr ? AwaitDecided(slot) : kernel_slot;
}

struct LaunchCall {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
  WaitList after;
  cl_event* event;
};

struct TrackedLaunch {
  LaunchSlot* slot = nullptr;  // Null if the launch is passed on unchanged.
  std::unique_ptr<Capture> capture;
};

void Track(const LaunchCall& call, TrackedLaunch& tracked) {
  if (call.dimensions < 1 || call.dimensions > 3 || call.global == nullptr) return;
  Shape shape{call.dimensions};
  std::copy_n(call.global, shape.dimensions, shape.global.begin());
  if (call.local != nullptr) std::copy_n(call.local, shape.dimensions, shape.local.begin());
  const std::shared_ptr<KernelState> state = KernelRegistry::Find(call.kernel);
  cl_device_id device = DeviceOf(call.queue);
  if (state == nullptr || device == nullptr || shape.work_items() == 0) return;
  tracked.slot = FindSlot(call.kernel, *state, device, shape);
  if (tracked.slot == nullptr) {
    ++session->shared().untracked_count;
    return;
  }
  LaunchSlot& slot = *tracked.slot;
  if (SlotStage stage = slot.stage;
      stage == SlotStage::kWatched && slot.launch_count >= kLeastLaunches && IsHot(slot)) {
    slot.stage.compare_exchange_strong(stage, SlotStage::kCapturing);
  }
  if (slot.stage != SlotStage::kCapturing) return;
  tracked.capture = Capture::Begin(slot, call.queue, call.kernel, *state, call.offset, call.after);
}

// The slot's tuned work-group size if it divides this launch evenly, or else zeros.
Extents TunedLocalSize(const LaunchSlot& slot, const LaunchCall& call) {
  const Extents local = Unpack(slot.tuned_local);
  for (cl_uint d = 0; d < call.dimensions; ++d) {
    if (local[d] == 0 || call.global[d] % local[d] != 0) return {};
  }
  return local;
}

// Counts, tunes and captures one launch. `enqueue` makes the driver call, given a work-group size,
// a wait list and a place for the event.
cl_int Launch(const LaunchCall& call, const auto& enqueue) {
  ProcessFinishedCommands(MayBlock::kNo);
  TrackedLaunch tracked;
  if (IsRecording() || call.local == nullptr) IgnoreExceptions([&] { Track(call, tracked); });
  if (tracked.slot == nullptr) {
    TheWaitAccounting().NoteLaunch(call.queue, nullptr);
    return enqueue(call.local, call.after, call.event);
  }

  LaunchSlot& slot = *tracked.slot;
  const WaitList after = tracked.capture != nullptr ? tracked.capture->launch_after() : call.after;
  const CommandEvent event(call.event, IsRecording() || tracked.capture != nullptr);
  const Extents tuned = call.local == nullptr ? TunedLocalSize(slot, call) : Extents{};
  if (tuned[0] != 0 && enqueue(tuned.data(), after, event.place()) == CL_SUCCESS) {
    ++slot.tuned_count;
  } else {
    // With no tuned size, or one that the driver refuses, launch exactly as the program asked.
    const cl_int status = enqueue(call.local, after, event.place());
    if (status != CL_SUCCESS) return status;
    if (tuned[0] != 0) slot.tuned_local = 0;
  }
  ++slot.launch_count;
  IgnoreExceptions([&] {
    TheWaitAccounting().NoteLaunch(call.queue, &slot);
    if (IsRecording()) TimeOnDevice(call.queue, *event.place(), slot.time_ns);
    if (tracked.capture == nullptr) return;
    Capture::Submit(std::move(tracked.capture), call.queue, *event.place(), call.event != nullptr);
  });
  return CL_SUCCESS;
}

cl_int EnqueueNdRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t* offset, const size_t* global, const size_t* local,
                            cl_uint count, const cl_event* events, cl_event* event) {
  return Launch({queue, kernel, dimensions, offset, global, local, {count, events}, event},
                [&](const size_t* chosen, WaitList after, cl_event* place) {
                  return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                       chosen, after.count, after.events, place);
                });
}

cl_int EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* events,
                   cl_event* event) {
  const size_t one = 1;
  return Launch({queue, kernel, 1, nullptr, &one, &one, {count, events}, event},
                [&](const size_t* /*local*/, WaitList after, cl_event* place) {
                  return driver.clEnqueueTask(queue, kernel, after.count, after.events, place);
                });
}

}  // namespace

void HookLaunches(DriverCalls& hooks) {
  hooks.clEnqueueNDRangeKernel = EnqueueNdRangeKernel;
  hooks.clEnqueueTask = EnqueueTask;
}

}  // namespace hone::layer
