#ifndef HONE_RUNTIME_OPENCL_API_H_
#define HONE_RUNTIME_OPENCL_API_H_

// OpenCL 1.2 through Khronos's C++ bindings, which own the handles and throw cl::Error, and the
// conversions between their types and those of runtime/backend.h.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <memory>
#include <string>

#include "runtime/backend.h"

namespace hone::runtime::opencl {

// A device and a context that holds it.
struct Context {
  v1::Device info;
  cl::Device device;
  cl::Context context;

  bool is_cpu() const { return info.type() == v1::DEVICE_TYPE_CPU; }
};

// "clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES".
std::string ErrorText(const cl::Error& error);

DeviceError Classify(const cl::Error& error);

// Throws a DeviceError unless the C function `call` has succeeded.
inline void Require(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw Classify(cl::Error(status, call));
}

// Calls `body`, and throws a DeviceError in place of a cl::Error.
template <typename Body>
auto Classifying(const Body& body) {
  try {
    return body();
  } catch (const cl::Error& error) {
    throw Classify(error);
  }
}

// Each takes over a reference.
inline Memory Own(cl_mem memory) { return {{memory, clReleaseMemObject}}; }
inline Event Own(cl_event event) { return {{event, clReleaseEvent}}; }

inline cl_mem Native(const Memory& memory) { return static_cast<cl_mem>(memory.native()); }
inline cl_event Native(const Event& event) { return static_cast<cl_event>(event.native()); }

Memory CreateBuffer(const Context& context, cl_mem_flags flags, size_t size_bytes,
                    void* host = nullptr);

// CL_COMPLETE, a state that comes before it, or an error's negative code.
cl_int ExecutionStatus(const Event& event);

// A driver's string as a v1::Device holds it: UTF-8, without padding.
std::string CleanInfo(const std::string& text);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_API_H_
