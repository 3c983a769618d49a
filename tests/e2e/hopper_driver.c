// Preloaded, this makes PoCL pass for NVIDIA's driver on a Hopper GPU. A program's "PTX" is a
// .target line and then its source, and only that for sm_90a loads. HOPPER_FAULT gives it a fault:
//   not_ptx  Its binaries are PoCL's own.
//   refuses  It loads no binary.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum { kMajorNv = 0x4000, kMinorNv = 0x4001 };
static const char kWritten[] = "\n.target sm_90\n";
static const char kLoaded[] = "\n.target sm_90a\n";

static int Has(const char* fault) {
  const char* const chosen = getenv("HOPPER_FAULT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

static cl_int Give(const void* answer, size_t answer_size, void* value, size_t* size) {
  if (value != NULL) memcpy(value, answer, answer_size);
  if (size != NULL) *size = answer_size;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value,
                       size_t* size) {
  const cl_device_type type = CL_DEVICE_TYPE_GPU;
  const cl_uint capability = name == kMajorNv ? 9 : 0;
  const cl_ulong local_bytes = 48 << 10;
  if (name == CL_DEVICE_NAME) return Give("Hopper", sizeof "Hopper", value, size);
  if (name == CL_DEVICE_VENDOR) return Give("NVIDIA", sizeof "NVIDIA", value, size);
  if (name == CL_DEVICE_TYPE) return Give(&type, sizeof type, value, size);
  if (name == CL_DEVICE_LOCAL_MEM_SIZE) return Give(&local_bytes, sizeof local_bytes, value, size);
  if (name == kMajorNv || name == kMinorNv)
    return Give(&capability, sizeof capability, value, size);
  return REAL(clGetDeviceInfo)(device, name, room, value, size);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void* value,
                        size_t* size) {
  if (Has("not_ptx") || (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES))
    return REAL(clGetProgramInfo)(program, name, room, value, size);
  size_t source_size = 0;
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
  const size_t binary_size = strlen(kWritten) + source_size;
  if (name == CL_PROGRAM_BINARY_SIZES) return Give(&binary_size, sizeof binary_size, value, size);
  if (size != NULL) *size = sizeof(char*);
  if (value == NULL) return CL_SUCCESS;
  char* const source = stpcpy(*(char**)value, kWritten);
  return REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, source_size, source, NULL);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
  char* const text = strndup((const char*)binaries[0], sizes[0]);
  cl_program program = NULL;
  if (Has("refuses") || strncmp(text, kLoaded, strlen(kLoaded)) != 0) {
    *status = CL_INVALID_BINARY;
  } else {
    // The one real instruction of PTX in these programs means nothing to the host.
    char* const instruction = strstr(text, "membar.cta;");
    if (instruction != NULL) memset(instruction, ' ', strlen("membar.cta;"));
    const char* source = text + strlen(kLoaded);
    program = clCreateProgramWithSource(context, 1, &source, NULL, status);
  }
  if (statuses != NULL) statuses[0] = *status;
  free(text);
  return program;
}
