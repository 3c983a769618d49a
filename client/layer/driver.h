// Helpers for the layer's own OpenCL calls, which go to the next layer or to the driver.

#ifndef HONE_CLIENT_LAYER_DRIVER_H_
#define HONE_CLIENT_LAYER_DRIVER_H_

#include <cstring>
#include <exception>
#include <memory>
#include <string>
#include <type_traits>

#include "client/layer/driver_calls.h"
#include "client/layer/layer_session.h"

namespace hone::layer {

// Both are set before any hook runs. Like all the layer's state they are never destroyed, since a
// program may call OpenCL until its last moment.
inline DriverCalls driver;
inline const LayerSession* session = nullptr;

inline bool IsRecording() { return session->shared().mode == SessionMode::kRecord; }

// The result of a clGet…Info call, or zero if it fails.
template <typename T>
T Info(auto query, auto... object) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  return query(object..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

std::string InfoText(auto query, auto... object) {
  size_t size = 0;
  if (query(object..., 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  if (query(object..., size, text.data(), nullptr) != CL_SUCCESS) return "";
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Answers a clGet…Info call, whose last three parameters follow the answer.
inline cl_int AnswerQuery(const void* data, size_t size_bytes, size_t room, void* value,
                          size_t* size) {
  if (value != nullptr && room < size_bytes) return CL_INVALID_VALUE;
  if (value != nullptr && size_bytes > 0) std::memcpy(value, data, size_bytes);
  if (size != nullptr) *size = size_bytes;
  return CL_SUCCESS;
}

struct ReleaseHandle {
  void operator()(cl_event event) const { driver.clReleaseEvent(event); }
  void operator()(cl_mem memory) const { driver.clReleaseMemObject(memory); }
  void operator()(cl_kernel kernel) const { driver.clReleaseKernel(kernel); }
  void operator()(cl_program program) const { driver.clReleaseProgram(program); }
};

template <typename Handle>
using OwnedHandle = std::unique_ptr<std::remove_pointer_t<Handle>, ReleaseHandle>;

// CL_COMPLETE, a negative error, or a positive state.
inline cl_int StatusOf(cl_event event) {
  return Info<cl_int>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

// Runs the layer's own work, so that an exception such as bad_alloc never reaches the program.
void IgnoreExceptions(const auto& work) {
  try {
    work();
  } catch (const std::exception&) {
  }
}

// The layer may block for long only in calls in which the program itself waits for the device. Any
// other call may come from a driver's callback, or under a lock that a callback needs.
enum class MayBlock : bool { kNo, kYes };

// The events that a command waits for.
struct WaitList {
  cl_uint count = 0;
  const cl_event* events = nullptr;
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_DRIVER_H_
