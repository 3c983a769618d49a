// A CUDA driver with two small GPUs, which runs the fake NVRTC's kernels on the host. It is
// compiled against NVIDIA's header, and keeps the rules that Hone could break: contexts, sticky
// errors, the limit on dynamic shared memory, and what spoils a capture.
//
// CUDA_VISIBLE_DEVICES lists indices, and FAKE_CUDA_VERSION is what cuDriverGetVersion gives.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "image.h"

using Command = std::function<bool()>;  // Returns false if it must wait.
using Clock = std::chrono::steady_clock;

struct CUctx_st {
  int ordinal;
};
struct CUgraph_st {
  std::vector<Command> commands;
  std::vector<std::shared_ptr<void>> user_objects;
  bool is_spoilt = false;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUuserObject_st {
  std::shared_ptr<void> object;
};
struct CUstream_st {
  CUcontext context;
  std::deque<Command> commands;
  CUgraph capture = nullptr;
};
struct CUevent_st {
  std::shared_ptr<Clock::time_point> time;  // The epoch while it is pending.
};
struct CUfunc_st {
  CUmodule module;
  const FakeEntry* entry;
  int most_dynamic_bytes;
};
struct CUmod_st {
  CUcontext context;
  void* library;
  std::map<std::string, CUfunc_st> functions;
  bool is_unloaded = false;
};

namespace {

constexpr size_t kMemoryBytes = 256 << 20;
constexpr int kSharedBytes = 99 << 10;
constexpr int kUsualSharedBytes = 48 << 10;

struct Allocation {
  size_t size_bytes;
  int ordinal;
};

struct State {
  std::recursive_mutex mutex;
  CUctx_st contexts[2] = {{0}, {1}};
  CUstream_st default_streams[2] = {{&contexts[0]}, {&contexts[1]}};
  std::set<CUstream> streams = {&default_streams[0], &default_streams[1]};
  std::map<CUdeviceptr, Allocation> allocations;
  std::vector<int> cards;
  pid_t process = 0;
  CUresult sticky = CUDA_SUCCESS;
};
State& state = *new State;
thread_local CUcontext current = nullptr;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void RunWhatIsReady() {
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (CUstream stream : state.streams) {
      for (; !stream->commands.empty() && stream->commands.front()(); has_moved = true)
        stream->commands.pop_front();
    }
  }
}

// Runs a call that needs a context. An unsafe one spoils every capture, unless its thread is in the
// relaxed mode.
CUresult InContext(const std::function<CUresult()>& body, bool is_unsafe = false) {
  const std::scoped_lock lock(state.mutex);
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  RunWhatIsReady();
  if (state.sticky != CUDA_SUCCESS) return state.sticky;
  for (CUstream stream : state.streams) {
    if (!is_unsafe || stream->capture == nullptr || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
      continue;
    stream->capture->is_spoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  return body();
}

CUstream Resolve(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY ? &state.default_streams[current->ordinal]
                                                         : stream;
}

CUresult Queue(CUstream given, Command command) {
  return InContext([&] {
    CUstream stream = Resolve(given);
    if (stream->context != current) return CUDA_ERROR_INVALID_HANDLE;
    stream->capture != nullptr ? stream->capture->commands.push_back(command)
                               : stream->commands.push_back(command);
    RunWhatIsReady();
    return CUDA_SUCCESS;
  });
}

CUresult Await(const std::function<CUresult()>& query) {
  CUresult result = CUDA_SUCCESS;
  while ((result = InContext(query, /*is_unsafe=*/true)) == CUDA_ERROR_NOT_READY)
    std::this_thread::yield();
  return result;
}

CUresult Copy(void* to, const void* from, size_t size_bytes, CUstream stream) {
  return Queue(stream, [=] { return std::memmove(to, from, size_bytes) != nullptr; });
}

void* Pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

template <typename To, typename Value>
CUresult Give(To* place, Value value) {
  if (place != nullptr) *place = value;
  return CUDA_SUCCESS;
}

const FakeEntry* FindEntry(CUmodule module, const char* name) {
  const FakeEntry* entry =
      reinterpret_cast<decltype(&FakeEntries)>(dlsym(module->library, "FakeEntries"))();
  while (entry->lowered_name != nullptr && std::strcmp(entry->lowered_name, name) != 0) ++entry;
  return entry->lowered_name != nullptr ? entry : nullptr;
}

int MostThreads(CUfunction function) {
  return std::min(1024,
                  (64 << 10) / ((std::max(function->entry->registers, 1) + 7) / 8 * 8) / 128 * 128);
}

}  // namespace

CUresult cuInit(unsigned) {
  const std::scoped_lock lock(state.mutex);
  if (state.process == 0) {
    state.process = getpid();
    const char* const visible =
        std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
    for (const char digit : std::string(visible != nullptr ? visible : "0,1")) {
      if (digit == '0' || digit == '1') state.cards.push_back(digit - '0');
    }
  }
  if (state.process != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  return state.cards.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* const given = std::getenv("FAKE_CUDA_VERSION");  // NOLINT(concurrency-mt-unsafe)
  return Give(version, given != nullptr ? std::stoi(given) : CUDA_VERSION);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return Give(name, error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : nullptr);
}
CUresult cuGetErrorString(CUresult, const char** text) { return Give(text, nullptr); }

CUresult cuDeviceGetCount(int* count) { return Give(count, static_cast<int>(state.cards.size())); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return Give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* size_bytes, CUdevice) { return Give(size_bytes, kMemoryBytes); }

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::strncpy(name, "Fake GPU", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  std::memset(uuid, 0xA0 + state.cards.at(device), sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0xFA},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 1 + state.cards.at(device)},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 16 << 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 5},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kSharedBytes}};
  return values.contains(attribute) ? Give(value, values.at(attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Give(context, &state.contexts[device]);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return Give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return Give(&current, context); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return Give(mode, std::exchange(capture_mode, *mode));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size_bytes) {
  return InContext(
      [&] {
        if (size_bytes > kMemoryBytes) return CUDA_ERROR_OUT_OF_MEMORY;
        *address = reinterpret_cast<CUdeviceptr>(
            mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        return Give(&state.allocations[*address], Allocation{size_bytes, current->ordinal});
      },
      /*is_unsafe=*/true);
}

// The addresses are never used again, so that a late use shows.
CUresult cuMemFree(CUdeviceptr address) {
  return InContext(
      [&] {
        mmap(Pointer(address), state.allocations.at(address).size_bytes, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        state.allocations.erase(address);
        return CUDA_SUCCESS;
      },
      /*is_unsafe=*/true);
}

CUresult cuMemHostAlloc(void** start, size_t size_bytes, unsigned) {
  return Give(start, std::malloc(size_bytes));
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* start, unsigned) {
  return Give(address, reinterpret_cast<CUdeviceptr>(start));
}

CUresult cuMemFreeHost(void* start) {
  return InContext([&] {
    std::free(start);
    return CUDA_SUCCESS;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  const std::scoped_lock lock(state.mutex);
  auto found = state.allocations.upper_bound(address);
  if (found == state.allocations.begin() || address >= (--found)->first + found->second.size_bytes)
    return CUDA_SUCCESS;
  for (unsigned k = 0; k < count; ++k) {
    if (attributes[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      Give(static_cast<unsigned*>(values[k]), CU_MEMORYTYPE_DEVICE);
    if (attributes[k] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
      Give(static_cast<int*>(values[k]), found->second.ordinal);
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      Give(static_cast<CUdeviceptr*>(values[k]), found->first);
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      Give(static_cast<size_t*>(values[k]), found->second.size_bytes);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size_bytes, CUstream stream) {
  return Copy(Pointer(to), from, size_bytes, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size_bytes, CUstream stream) {
  return Copy(to, Pointer(from), size_bytes, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size_bytes, CUstream stream) {
  return Copy(Pointer(to), Pointer(from), size_bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size_bytes, CUstream stream) {
  return Queue(stream, [=] { return std::memset(Pointer(to), value, size_bytes) != nullptr; });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return InContext(
      [&] { return Give(stream, *state.streams.insert(new CUstream_st{current}).first); });
}

CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return InContext([&] { return Give(context, Resolve(stream)->context); });
}

CUresult cuStreamSynchronize(CUstream given) {
  return Await([&] {
    CUstream stream = Resolve(given);
    if (stream->capture == nullptr)
      return stream->commands.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
    stream->capture->is_spoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return Queue(stream,
               [time = event->time] { return time == nullptr || *time != Clock::time_point(); });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned) {
  return Queue(stream, [=] {
    return static_cast<int32_t>(std::atomic_ref(*static_cast<uint32_t*>(Pointer(address))) -
                                value) >= 0;
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return InContext([&] { return Give(&stream->capture, new CUgraph_st); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return InContext([&] {
    *graph = std::exchange(stream->capture, nullptr);
    return (*graph)->is_spoilt ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
  });
}

// CUDA 13's header declares only later versions of these two, which its driver still exports.
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                              cuuint64_t* id, CUgraph* graph, const CUgraphNode**,
                                              size_t*) {
  return InContext([&] {
    CUgraph capture = Resolve(stream)->capture;
    Give(id, reinterpret_cast<uintptr_t>(capture));
    Give(graph, capture);
    return Give(status, capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                           : CU_STREAM_CAPTURE_STATUS_NONE);
  });
}

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Give(milliseconds,
              std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned,
                            unsigned flags) {
  if (flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) return CUDA_ERROR_INVALID_VALUE;
  return Give(object, new CUuserObject_st{{data, destroy}});
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned, unsigned flags) {
  graph->user_objects.push_back(object->object);
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) delete object;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return Give(executable, new CUgraphExec_st{*graph});
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  for (const Command& command : executable->commands) Queue(stream, command);
  return state.sticky;
}

CUresult cuGraphDestroy(CUgraph graph) { return Give(graph, CUgraph_st()); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return Give(executable, CUgraphExec_st()); }

CUresult cuEventCreate(CUevent* event, unsigned) {
  return InContext([&] { return Give(event, new CUevent_st); });
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return Queue(stream, [time = event->time = std::make_shared<Clock::time_point>()] {
    *time = Clock::now();
    return true;
  });
}

CUresult cuEventQuery(CUevent event) {
  return InContext(
      [&] { return *event->time != Clock::time_point() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; },
      /*is_unsafe=*/true);
}

CUresult cuEventSynchronize(CUevent event) {
  return Await([&] { return cuEventQuery(event); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return InContext(
      [&] {
        uint64_t size_bytes = 0;
        std::memcpy(&size_bytes, image, sizeof size_bytes);
        const int file =
            memfd_create("kernels", MFD_CLOEXEC);  // It stays open, so its name is unique.
        if (write(file, static_cast<const char*>(image) + sizeof size_bytes, size_bytes) <= 0)
          return CUDA_ERROR_INVALID_IMAGE;
        void* const library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
        return library == nullptr ? CUDA_ERROR_INVALID_IMAGE
                                  : Give(module, new CUmod_st{current, library});
      },
      /*is_unsafe=*/true);
}

CUresult cuModuleUnload(CUmodule module) {
  return InContext([&] { return Give(&module->is_unloaded, true); }, /*is_unsafe=*/true);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const FakeEntry* entry = FindEntry(module, name);
  if (entry == nullptr) return CUDA_ERROR_NOT_FOUND;
  const CUfunc_st found{module, entry, kUsualSharedBytes - entry->static_shared_bytes};
  return Give(function, &module->functions.try_emplace(name, found).first->second);
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size_bytes, CUmodule module,
                           const char* name) {
  const FakeEntry* entry = FindEntry(module, name);
  if (entry == nullptr) return CUDA_ERROR_NOT_FOUND;
  Give(size_bytes, entry->size_bytes);
  return Give(address, reinterpret_cast<CUdeviceptr>(entry->address));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    return Give(value, MostThreads(function));
  if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS) return Give(value, function->entry->registers);
  if (attribute != CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  return Give(value, function->entry->static_shared_bytes);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      value + function->entry->static_shared_bytes > kSharedBytes)
    return CUDA_ERROR_INVALID_VALUE;
  return Give(&function->most_dynamic_bytes, value);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** values,
                          void**) {
  if (function->module->context != current) return CUDA_ERROR_INVALID_HANDLE;
  if (static_cast<int>(config->sharedMemBytes) > function->most_dynamic_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  std::vector<std::string> copies;
  for (const size_t* size = function->entry->parameter_bytes; *size != 0; ++size)
    copies.emplace_back(static_cast<const char*>(*values++), *size);
  return Queue(config->hStream, [config = *config, function, copies]() mutable {
    std::vector<void*> pointers;
    for (std::string& copy : copies) pointers.push_back(copy.data());
    const FakeLaunch launch{&config.gridDimX, &config.blockDimX, function->entry, pointers.data()};
    const auto run =
        reinterpret_cast<decltype(&FakeRun)>(dlsym(function->module->library, "FakeRun"));
    if (function->module->is_unloaded || !run(&launch)) state.sticky = CUDA_ERROR_LAUNCH_FAILED;
    return true;
  });
}

CUresult cuTensorMapEncodeTiled(CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*,
                                const cuuint64_t*, const cuuint64_t*, const cuuint32_t*,
                                const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
