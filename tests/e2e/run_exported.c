// Runs one plan of an exported header on the device named in the first argument. Each input comes
// from NAME.bin, and each output goes there. The compiler's options define PLAN and SIZES, as in
// -DPLAN=hone_twice_plan -DSIZES='(hone_twice_sizes){64}'.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

#define CHECK(error) Check(error, __LINE__)

static void Check(int error, int line) {
  if (error == 0) return;
  fprintf(stderr, "error %d at line %d\n", error, line);
  exit(1);
}

static cl_device_id FindDevice(const char* wanted) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(8, platforms, &count));
  for (cl_uint k = 0; k < count && k < 8; ++k) {
    cl_device_id device;
    char name[256];
    if (clGetDeviceIDs(platforms[k], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) continue;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    if (strstr(name, wanted) != NULL) return device;
  }
  CHECK(CL_DEVICE_NOT_FOUND);
  return NULL;
}

static void Transfer(cl_command_queue queue, const hone_buffer* buffer, cl_mem memory) {
  const int is_input = buffer->role == HONE_ROLE_IN;
  const size_t size = buffer->size_bytes;
  char path[256];
  snprintf(path, sizeof path, "%s.bin", buffer->name);
  FILE* const file = fopen(path, is_input ? "rb" : "wb");
  void* const data = malloc(size);
  CHECK(file == NULL || data == NULL);
  if (is_input) {
    CHECK(fread(data, 1, size, file) != size);
    CHECK(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, size, data, 0, NULL, NULL));
  } else {
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, data, 0, NULL, NULL));
    CHECK(fwrite(data, 1, size, file) != size);
  }
  free(data);
  CHECK(fclose(file));
}

int main(int argc, char** argv) {
  CHECK(argc != 2);
  cl_device_id device = FindDevice(argv[1]);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  hone_plan plan;
  hone_runner runner;
  cl_mem buffers[HONE_MAX_BUFFERS];
  CHECK(PLAN(argv[1], SIZES, HONE_ALLOW_UNCHECKED, &plan));
  CHECK(hone_runner_init(&runner, &plan, context, device));
  for (unsigned k = 0; k < plan.buffer_count; ++k) {
    buffers[k] = clCreateBuffer(context, CL_MEM_READ_WRITE, plan.buffers[k].size_bytes, NULL, NULL);
    if (plan.buffers[k].role == HONE_ROLE_IN) Transfer(queue, &plan.buffers[k], buffers[k]);
  }
  CHECK(hone_runner_enqueue(&runner, queue, plan.buffer_count, buffers, NULL));
  for (unsigned k = 0; k < plan.buffer_count; ++k) {
    if (plan.buffers[k].role != HONE_ROLE_IN) Transfer(queue, &plan.buffers[k], buffers[k]);
  }
  hone_runner_release(&runner);
  const char* const provenances[] = {"", "tuned", "neighbor", "reference", "selected"};
  printf("%s %s from %s\n", provenances[plan.provenance], plan.strategy,
         plan.binary != NULL ? "a binary" : "source");
  return 0;
}
