#include <dlfcn.h>

#include <span>
#include <vector>

#include "client/layer/handle_registry.h"
#include "client/layer/hooks.h"

namespace hone::layer {
namespace {

using Properties = std::vector<cl_queue_properties>;

struct QueueState {
  cl_device_id device = nullptr;
  bool hides_profiling = false;
  Properties requested;  // The program's own properties with their closing 0, if it gave any.
};

// Entries are never removed, since a queue's events outlive the program's reference to it.
using QueueRegistry = HandleRegistry<cl_command_queue, const QueueState>;

// A loader loads its layers when it is first asked for the platforms. A library that is handed a
// queue from another loader never asks, as with CLBlast under PyOpenCL, so ask on its behalf.
void InitializeSystemLoader() {
  void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (loader == nullptr) return;
  const auto list =
      reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(loader, "clGetPlatformIDs"));
  if (cl_uint count = 0; list != nullptr) list(0, nullptr, &count);
  dlclose(loader);
}

cl_command_queue NoteQueue(cl_command_queue queue, QueueState state) {
  if (queue == nullptr) return nullptr;
  InitializeSystemLoader();
  QueueRegistry::Set(queue, nullptr);
  IgnoreExceptions(
      [&] { QueueRegistry::Set(queue, std::make_shared<const QueueState>(std::move(state))); });
  return queue;
}

cl_command_queue CreateQueue(cl_context context, cl_device_id device,
                             cl_command_queue_properties flags, cl_int* status) {
  const bool hides = IsRecording() && (flags & CL_QUEUE_PROFILING_ENABLE) == 0;
  if (hides) flags |= CL_QUEUE_PROFILING_ENABLE;
  return NoteQueue(driver.clCreateCommandQueue(context, device, flags, status), {device, hides});
}

// Returns the properties with profiling added, or an empty list if they must stay as they are.
Properties WithProfiling(Properties properties) {
  for (size_t k = 0; k + 1 < properties.size(); k += 2) {
    if (properties[k] != CL_QUEUE_PROPERTIES) continue;
    if ((properties[k + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0) return {};
    properties[k + 1] |= CL_QUEUE_PROFILING_ENABLE;
    return properties;
  }
  if (properties.empty()) properties.push_back(0);
  properties.insert(properties.begin(), {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE});
  return properties;
}

cl_command_queue CreateQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties* properties, cl_int* status) {
  QueueState state{device};
  Properties changed;
  IgnoreExceptions([&] {
    if (!IsRecording()) return;
    size_t end = 0;
    while (properties != nullptr && properties[end] != 0) end += 2;
    if (properties != nullptr) state.requested.assign(properties, properties + end + 1);
    changed = WithProfiling(state.requested);
  });
  state.hides_profiling = !changed.empty();
  if (state.hides_profiling) properties = changed.data();
  return NoteQueue(driver.clCreateCommandQueueWithProperties(context, device, properties, status),
                   std::move(state));
}

cl_int GetQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room, void* value,
                    size_t* size) {
  const std::shared_ptr<const QueueState> state = QueueRegistry::Find(queue);
  const bool hides = state != nullptr && state->hides_profiling;
  if (hides && name == CL_QUEUE_PROPERTIES_ARRAY) {
    const cl_int known = driver.clGetCommandQueueInfo(queue, name, 0, nullptr, size);
    if (known != CL_SUCCESS) return known;
    return AnswerQuery(state->requested.data(), std::span(state->requested).size_bytes(), room,
                       value, size);
  }
  const cl_int status = driver.clGetCommandQueueInfo(queue, name, room, value, size);
  if (hides && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return status;
}

cl_int GetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void* value,
                             size_t* size) {
  const std::shared_ptr<const QueueState> state = QueueRegistry::Find(
      Info<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  if (state != nullptr && state->hides_profiling) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver.clGetEventProfilingInfo(event, name, room, value, size);
}

}  // namespace

cl_device_id DeviceOf(cl_command_queue queue) {
  if (const auto state = QueueRegistry::Find(queue)) return state->device;
  if (queue == nullptr) return nullptr;
  // The queue was made by an extension's function, which does not pass through layers.
  return Info<cl_device_id>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

void HookQueues(DriverCalls& hooks) {
  hooks.clCreateCommandQueue = CreateQueue;
  hooks.clCreateCommandQueueWithProperties = CreateQueueWithProperties;
  if (!IsRecording()) return;
  hooks.clGetCommandQueueInfo = GetQueueInfo;
  hooks.clGetEventProfilingInfo = GetEventProfilingInfo;
}

}  // namespace hone::layer
