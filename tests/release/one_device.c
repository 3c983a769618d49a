// Preloaded, this gives every OpenCL device the same identity, so that results that were stored on
// one machine are served on any other.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

static cl_int Answer(const char* text, size_t room, void* value, size_t* size) {
  if (value != NULL && room <= strlen(text)) return CL_INVALID_VALUE;
  if (value != NULL) strcpy(value, text);
  if (size != NULL) *size = strlen(text) + 1;
  return CL_SUCCESS;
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
  __typeof__(clGetDeviceInfo)* real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  return real(device, name, room, value, size);
}
