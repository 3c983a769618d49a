// Preloaded, this gives PoCL the habits of other drivers, as ODD_DRIVER chooses:
//   stuck_clock     Every command starts at 2 ns and ends at 3 ns.
//   slow_clock      The clock counts ticks of 80 ns.
//   instant_launch  A launch ends 1 ns after it starts.
//   late_launch     A launch that waits for no event is stamped a second late.
//   no_user_events  Making a user event fails.
//   quick_crash     A launch of 32 work-items to a group crashes before the next call.
//   bounded         A write past a sub-buffer does not show in its buffer.
//   modest_groups   The device reports 256 work-items to a group, and 1,024 by AMD's own query.
//   small_kernels   No kernel runs more than 16 work-items to a group, though the device could.
//   small_buffers   No buffer can be larger than 1 MiB.
// With ODD_GPU_VENDOR, the device is a GPU of that vendor.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static int Is(const char* habit) {
  const char* const chosen = getenv("ODD_DRIVER");
  return chosen != NULL && strcmp(chosen, habit) == 0;
}

enum { kMaxWorkGroupSizeAmd = 0x4031, kSmallGroup = 16, kSmallBufferBytes = 1 << 20 };

static cl_int Give(size_t number, void* value, size_t* size) {
  if (value != NULL) *(size_t*)value = number;
  if (size != NULL) *size = sizeof number;
  return CL_SUCCESS;
}

static cl_int GiveText(const char* text, size_t room, void* value, size_t* size) {
  if (value != NULL) strncpy(value, text, room);
  if (size != NULL) *size = strlen(text) + 1;
  return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room, void* value,
                                size_t* size) {
  if (Is("small_kernels") && name == CL_KERNEL_WORK_GROUP_SIZE)
    return Give(kSmallGroup, value, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  const int is_refused = Is("small_buffers") && bytes > kSmallBufferBytes;
  return REAL(clCreateBuffer)(context, flags, is_refused ? 0 : bytes, host, status);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                       size_t* size) {
  const char* const vendor = getenv("ODD_GPU_VENDOR");
  if (vendor != NULL && name == CL_DEVICE_VENDOR) return GiveText(vendor, room, value, size);
  if (Is("modest_groups")) {
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return Give(256, value, size);
    if (name == kMaxWorkGroupSizeAmd) return Give(1024, value, size);
    if (name == CL_DEVICE_EXTENSIONS)
      return GiveText("cl_amd_device_attribute_query", room, value, size);
  }
  if (Is("small_buffers") && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
    return Give(kSmallBufferBytes, value, size);
  const cl_int status = REAL(clGetDeviceInfo)(device, name, room, value, size);
  if (vendor != NULL && name == CL_DEVICE_TYPE && value != NULL) {
    *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  }
  return status;
}

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  return REAL(clCreateUserEvent)(Is("no_user_events") ? NULL : context, status);
}

static cl_event late_launch;
static int has_crashed;

cl_int clFinish(cl_command_queue queue) {
  return has_crashed ? CL_INVALID_COMMAND_QUEUE : REAL(clFinish)(queue);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
  if (Is("small_kernels") && local != NULL && local[0] > kSmallGroup)
    return CL_INVALID_WORK_GROUP_SIZE;
  if (has_crashed) return CL_INVALID_COMMAND_QUEUE;
  has_crashed = Is("quick_crash") && local != NULL && local[0] == 32;
  const cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global,
                                                     local, wait_count, waits, event);
  late_launch = event != NULL && wait_count == 0 ? *event : NULL;
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void* value,
                               size_t* size) {
  cl_command_type type = 0;
  clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  const int is_instant = Is("instant_launch") && type == CL_COMMAND_NDRANGE_KERNEL;
  const cl_int status = REAL(clGetEventProfilingInfo)(
      event, is_instant ? CL_PROFILING_COMMAND_START : name, room, value, size);
  cl_ulong* const nanos = value;
  if (Is("stuck_clock")) *nanos = name - CL_PROFILING_COMMAND_QUEUED;
  if (Is("slow_clock")) *nanos /= 80;
  if (is_instant && name == CL_PROFILING_COMMAND_END) ++*nanos;
  if (Is("late_launch") && event == late_launch) *nanos += 1000000000;
  return status;
}

// A buffer with a sub-buffer, and what the host last wrote past that.
static struct Parent {
  cl_mem buffer;
  size_t end;
  const void* beyond;
} parents[64];

static struct Parent* ParentOf(cl_mem buffer) {
  struct Parent* parent = parents;
  while (parent < parents + 63 && parent->buffer != NULL && parent->buffer != buffer) ++parent;
  return parent;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* status) {
  const cl_buffer_region* const region = info;
  *ParentOf(buffer) = (struct Parent){buffer, region->origin + region->size, NULL};
  return REAL(clCreateSubBuffer)(buffer, flags, type, info, status);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void* data, cl_uint wait_count,
                            const cl_event* waits, cl_event* event) {
  struct Parent* const parent = ParentOf(buffer);
  if (parent->buffer == buffer && offset >= parent->end) parent->beyond = data;
  return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, data, wait_count, waits,
                                    event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void* data, cl_uint wait_count, const cl_event* waits,
                           cl_event* event) {
  const struct Parent* const parent = ParentOf(buffer);
  const int is_hidden = Is("bounded") && parent->beyond != NULL && offset >= parent->end;
  const cl_int status = REAL(clEnqueueReadBuffer)(queue, buffer, blocks || is_hidden, offset, size,
                                                  data, wait_count, waits, event);
  if (is_hidden) memcpy(data, parent->beyond, size);
  return status;
}
