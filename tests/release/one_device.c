// Preloaded, this gives every OpenCL device the same identity, so that results that were stored on
// one machine are served on any other.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static cl_int Give(const void* bytes, size_t count, size_t room, void* value, size_t* size) {
  if (value != NULL && room < count) return CL_INVALID_VALUE;
  if (value != NULL) memcpy(value, bytes, count);
  if (size != NULL) *size = count;
  return CL_SUCCESS;
}

static cl_int Answer(const char* text, size_t room, void* value, size_t* size) {
  return Give(text, strlen(text) + 1, room, value, size);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* value,
                         size_t* size) {
  if (name == CL_PLATFORM_NAME) return Answer("Fixture platform", room, value, size);
  __typeof__(clGetPlatformInfo)* real = dlsym(RTLD_NEXT, "clGetPlatformInfo");
  return real(platform, name, room, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                       size_t* size) {
  if (name == CL_DEVICE_NAME) return Answer("Fixture device", room, value, size);
  if (name == CL_DRIVER_VERSION) return Answer("1.0", room, value, size);
  const char* const chosen = getenv("FIXTURE_COMPUTE_UNITS");
  const cl_uint units = chosen == NULL ? 2 : atoi(chosen);
  const size_t work_items = 4096;
  const cl_ulong local_bytes = 2 << 20;
  if (name == CL_DEVICE_MAX_COMPUTE_UNITS) return Give(&units, sizeof units, room, value, size);
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) {
    return Give(&work_items, sizeof work_items, room, value, size);
  }
  if (name == CL_DEVICE_LOCAL_MEM_SIZE) {
    return Give(&local_bytes, sizeof local_bytes, room, value, size);
  }
  __typeof__(clGetDeviceInfo)* real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  return real(device, name, room, value, size);
}
