#include "client/layer/launch.h"

#include <algorithm>

#include "client/layer/capture.h"
#include "client/layer/queues.h"
#include "client/layer/sites.h"
#include "client/layer/stopwatch.h"
#include "client/layer/waits.h"

namespace hone::layer {
namespace {

// However large, a launch that is made only a few times could not repay its capture in this run.
constexpr int64_t kLeastLaunches = 4;

struct Request {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
  WaitList after;
  cl_event* event;
};

struct Intent {
  Site* site = nullptr;  // Null for a launch that is only to be passed on.
  std::unique_ptr<Capture> capture;
};

void Prepare(const Request& request, Intent& intent) {
  if (request.dimensions < 1 || request.dimensions > 3 || request.global == nullptr) return;
  Shape shape{request.dimensions};
  std::copy_n(request.global, shape.dimensions, shape.global.begin());
  if (request.local != nullptr) std::copy_n(request.local, shape.dimensions, shape.local.begin());
  const std::shared_ptr<KernelState> state = Kernels::Find(request.kernel);
  cl_device_id device = DeviceOf(request.queue);
  if (state == nullptr || device == nullptr || shape.work_items() == 0) return;
  intent.site = FindSite(request.kernel, *state, device, shape);
  if (intent.site == nullptr) {
    ++session->board().untracked_count;
    return;
  }
  Site& site = *intent.site;
  if (Stage stage = site.stage;
      stage == Stage::kWatched && site.launch_count >= kLeastLaunches && IsHot(site)) {
    site.stage.compare_exchange_strong(stage, Stage::kWanted);
  }
  if (site.stage != Stage::kWanted) return;
  intent.capture =
      Capture::Begin(site, request.queue, request.kernel, *state, request.offset, request.after);
}

// The site's choice if it divides this launch evenly, or else zeros.
Extents ChoiceFor(const Site& site, const Request& request) {
  const Extents local = Unpack(site.choice);
  for (cl_uint d = 0; d < request.dimensions; ++d) {
    if (local[d] == 0 || request.global[d] % local[d] != 0) return {};
  }
  return local;
}

// `enqueue` makes the program's call with a local size, a wait list and a place for the event.
cl_int Launch(const Request& request, const auto& enqueue) {
  CatchUp(MayBlock::kNo);
  Intent intent;
  if (Recording() || request.local == nullptr) Quietly([&] { Prepare(request, intent); });
  if (intent.site == nullptr) {
    TheBacklog().Add(request.queue, nullptr);
    return enqueue(request.local, request.after, request.event);
  }

  Site& site = *intent.site;
  const WaitList after = intent.capture != nullptr ? intent.capture->launch_after() : request.after;
  const CommandEvent event(request.event, Recording() || intent.capture != nullptr);
  const Extents choice = request.local == nullptr ? ChoiceFor(site, request) : Extents{};
  if (choice[0] != 0 && enqueue(choice.data(), after, event.place()) == CL_SUCCESS) {
    ++site.tuned_count;
  } else {
    // Whatever was wrong, the program gets the error of its own call.
    const cl_int status = enqueue(request.local, after, event.place());
    if (status != CL_SUCCESS) return status;
    if (choice[0] != 0) site.choice = 0;
  }
  ++site.launch_count;
  Quietly([&] {
    TheBacklog().Add(request.queue, &site);
    if (Recording()) TimeOnDevice(request.queue, *event.place(), site.time_ns);
    if (intent.capture == nullptr) return;
    Capture::Keep(std::move(intent.capture), request.queue, *event.place(),
                  request.event != nullptr);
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
