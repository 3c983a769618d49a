#ifndef HONE_RUNTIME_CUDA_DRIVER_H_
#define HONE_RUNTIME_CUDA_DRIVER_H_

// The part of CUDA's driver API that Hone calls. It is declared here and loaded at run time, so
// that Hone builds and runs without CUDA. The tests' fake driver is compiled against NVIDIA's
// header.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/backend.h"

namespace hone::runtime::cuda {

using Result = int;
using Address = uint64_t;
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using UserObjectHandle = struct OpaqueUserObject*;

inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;
inline constexpr Result kNoDevice = 100;
inline constexpr Result kNotReady = 600;

enum class DeviceAttribute : int {
  kMostThreads = 1,
  kWarpSize = 10,
  kMultiprocessors = 16,
  kPciBus = 33,
  kPciDevice = 34,
  kCacheBytes = 38,
  kPciDomain = 50,
  kMajor = 75,
  kMinor = 76,
  kMostSharedBytes = 97,
};

enum class FunctionAttribute : int {
  kMostThreads = 0,
  kStaticSharedBytes = 1,
  kRegisters = 4,
  kMostDynamicSharedBytes = 8,
  kClusterWidth = 11,  // The height and the depth follow.
  kAllowsLargeClusters = 14,
};

enum class PointerAttribute : int {
  kMemoryType = 2,
  kDevice = 9,
  kRangeStart = 11,
  kRangeBytes = 12
};

// As CUlaunchAttribute, for the size of a cluster.
struct ClusterAttribute {
  int id = 4;
  alignas(8) std::array<unsigned, 16> extents{};
};

// As CUlaunchConfig.
struct LaunchConfig {
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  unsigned shared_bytes = 0;
  StreamHandle stream = nullptr;
  const ClusterAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

// As CUtensorMap.
struct alignas(128) EncodedTensorMap {
  std::array<std::byte, 128> bytes;
};

// X(name, suffix of the exported version, parameters...). CUDA 12.0 has them all.
#define HONE_CUDA_FUNCTIONS(X)                                                                \
  X(cuInit, "", unsigned)                                                                     \
  X(cuDriverGetVersion, "", int*)                                                             \
  X(cuGetErrorName, "", Result, const char**)                                                 \
  X(cuGetErrorString, "", Result, const char**)                                               \
  X(cuDeviceGetCount, "", int*)                                                               \
  X(cuDeviceGet, "", int*, int)                                                               \
  X(cuDeviceGetName, "", char*, int, int)                                                     \
  X(cuDeviceGetUuid, "_v2", char*, int)                                                       \
  X(cuDeviceGetAttribute, "", int*, DeviceAttribute, int)                                     \
  X(cuDeviceTotalMem, "_v2", size_t*, int)                                                    \
  X(cuDevicePrimaryCtxRetain, "", ContextHandle*, int)                                        \
  X(cuDevicePrimaryCtxRelease, "_v2", int)                                                    \
  X(cuCtxGetCurrent, "", ContextHandle*)                                                      \
  X(cuCtxSetCurrent, "", ContextHandle)                                                       \
  X(cuThreadExchangeStreamCaptureMode, "", int*)                                              \
  X(cuMemAlloc, "_v2", Address*, size_t)                                                      \
  X(cuMemFree, "_v2", Address)                                                                \
  X(cuMemHostAlloc, "", void**, size_t, unsigned)                                             \
  X(cuMemHostGetDevicePointer, "_v2", Address*, void*, unsigned)                              \
  X(cuMemFreeHost, "", void*)                                                                 \
  X(cuPointerGetAttributes, "", unsigned, const PointerAttribute*, void**, Address)           \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void*, size_t, StreamHandle)                     \
  X(cuMemcpyDtoHAsync, "_v2", void*, Address, size_t, StreamHandle)                           \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, size_t, StreamHandle)                         \
  X(cuMemsetD8Async, "", Address, unsigned char, size_t, StreamHandle)                        \
  X(cuStreamCreate, "", StreamHandle*, unsigned)                                              \
  X(cuStreamDestroy, "_v2", StreamHandle)                                                     \
  X(cuStreamGetCtx, "", StreamHandle, ContextHandle*)                                         \
  X(cuStreamSynchronize, "", StreamHandle)                                                    \
  X(cuStreamWaitEvent, "", StreamHandle, EventHandle, unsigned)                               \
  X(cuStreamWaitValue32, "_v2", StreamHandle, Address, uint32_t, unsigned)                    \
  X(cuStreamGetCaptureInfo, "_v2", StreamHandle, int*, uint64_t*, GraphHandle*, const void**, \
    size_t*)                                                                                  \
  X(cuUserObjectCreate, "", UserObjectHandle*, void*, void (*)(void*), unsigned, unsigned)    \
  X(cuGraphRetainUserObject, "", GraphHandle, UserObjectHandle, unsigned, unsigned)           \
  X(cuEventCreate, "", EventHandle*, unsigned)                                                \
  X(cuEventDestroy, "_v2", EventHandle)                                                       \
  X(cuEventRecord, "", EventHandle, StreamHandle)                                             \
  X(cuEventQuery, "", EventHandle)                                                            \
  X(cuEventSynchronize, "", EventHandle)                                                      \
  X(cuEventElapsedTime, "", float*, EventHandle, EventHandle)                                 \
  X(cuModuleLoadData, "", ModuleHandle*, const void*)                                         \
  X(cuModuleUnload, "", ModuleHandle)                                                         \
  X(cuModuleGetFunction, "", FunctionHandle*, ModuleHandle, const char*)                      \
  X(cuModuleGetGlobal, "_v2", Address*, size_t*, ModuleHandle, const char*)                   \
  X(cuFuncGetAttribute, "", int*, FunctionAttribute, FunctionHandle)                          \
  X(cuFuncSetAttribute, "", FunctionHandle, FunctionAttribute, int)                           \
  X(cuLaunchKernelEx, "", const LaunchConfig*, FunctionHandle, void**, void**)                \
  X(cuTensorMapEncodeTiled, "", EncodedTensorMap*, int, uint32_t, Address, const uint64_t*,   \
    const uint64_t*, const uint32_t*, const uint32_t*, int, int, int, int)

struct Driver {
#define HONE_DECLARE(name, suffix, ...) \
  Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
  HONE_CUDA_FUNCTIONS(HONE_DECLARE)
#undef HONE_DECLARE

  int cuda_major = 0;  // Of the newest CUDA that it supports.
  int cuda_minor = 0;
  std::string version;  // Such as "580.65.06".
};

// Loads the library at the first call, but does not start CUDA. Throws a kUnavailable error if the
// library is missing or too old. Safe from any thread.
const Driver& Api();
// Whether the library is there at all.
bool HasDriver();
// Starts CUDA, or throws a kUnavailable error.
void StartDriver();

DeviceError Unavailable(const std::string& text);
// "cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
DeviceError Classify(Result result, const char* call);
// Whether this is a kernel's fault, after which every call in the process fails.
bool IsSticky(Result result);

inline void Require(Result result, const char* call) {
  if (result != kSuccess) throw Classify(result, call);
}

// Calls one of the driver's functions, and throws a DeviceError if it fails.
#define HONE_CUDA(name, ...) Require(Api().name(__VA_ARGS__), #name)

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_DRIVER_H_
