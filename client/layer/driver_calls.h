// The OpenCL calls that the layer hooks or makes.

#ifndef HONE_CLIENT_LAYER_DRIVER_CALLS_H_
#define HONE_CLIENT_LAYER_DRIVER_CALLS_H_

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

// clang-format off
#define HONE_FOR_EACH_CALL(X) \
  X(clBuildProgram) X(clCloneKernel) X(clCompileProgram) X(clCreateBuffer) \
  X(clCreateCommandQueue) X(clCreateProgramWithBinary) X(clGetImageInfo) X(clGetSamplerInfo) \
  X(clCreateCommandQueueWithProperties) X(clCreateKernel) X(clCreateKernelsInProgram) \
  X(clCreateProgramWithIL) X(clCreateProgramWithSource) X(clEnqueueCopyBuffer) \
  X(clEnqueueMapBuffer) \
  X(clEnqueueMapImage) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) \
  X(clEnqueueReadBufferRect) X(clEnqueueReadImage) X(clEnqueueSVMMap) X(clEnqueueSVMMemcpy) \
  X(clEnqueueSVMUnmap) X(clEnqueueTask) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) \
  X(clEnqueueWriteBufferRect) X(clEnqueueWriteImage) X(clFinish) X(clFlush) \
  X(clGetCommandQueueInfo) X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) \
  X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) \
  X(clGetProgramInfo) X(clLinkProgram) X(clReleaseCommandQueue) X(clReleaseEvent) \
  X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clRetainEvent) \
  X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) X(clWaitForEvents)
// clang-format on

namespace hone::layer {

// The layer uses this table in place of a whole cl_icd_dispatch, so that using a function that the
// adapter does not supply is a compile error.
struct DriverCalls {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HONE_MEMBER(name) decltype(cl_icd_dispatch::name) name = nullptr;
  HONE_FOR_EACH_CALL(HONE_MEMBER)
#undef HONE_MEMBER
};

// Copies the non-null entries of `from`. Each side is a DriverCalls or a cl_icd_dispatch.
void CopyCalls(const auto& from, auto& to) {
#define HONE_COPY(name) \
  if (from.name != nullptr) to.name = from.name;
  HONE_FOR_EACH_CALL(HONE_COPY)
#undef HONE_COPY
}

inline constexpr cl_uint kEntryCount = sizeof(cl_icd_dispatch) / sizeof(void*);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_DRIVER_CALLS_H_
