// Sums rows with the plans of an exported header. See test_header.py.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

enum { kMostRows = 64, kMostCols = 1024 };

static void Check(cl_int error) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL error %d\n", error);
  exit(1);
}

#ifdef WITH_LIBHONE
// In libhone_runner.cc. Runs row_sums on `buffers`, and gives 1 if it refuses them as bad input.
int RunWithLibhone(cl_command_queue queue, int rows, int cols, const cl_mem* buffers);
#endif

static void CheckRefusals(app_runner* runner, cl_context context, cl_device_id device,
                          app_row_sums_sizes sizes, const cl_mem* buffers) {
  const size_t size = sizeof(float) * kMostRows * kMostCols;
  static char memory[sizeof(float) * kMostRows * kMostCols + 512];
  char* const host = memory + (128 - (uintptr_t)memory % 128);
  cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const struct {
    cl_mem buffers[2];
    cl_int error;
  } cases[] = {{{buffers[1], buffers[0]}, CL_INVALID_BUFFER_SIZE},
               {{buffers[0], NULL}, CL_INVALID_MEM_OBJECT},
               {{buffers[0], buffers[0]}, CL_MEM_COPY_OVERLAP},
               {{clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, host, NULL),
                 clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, host + 128, NULL)},
                CL_MEM_COPY_OVERLAP},
               {{clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, host + 4, NULL), buffers[1]},
                CL_INVALID_HOST_PTR},
               {{buffers[0], clCreateBuffer(context, CL_MEM_READ_ONLY, size, NULL, NULL)},
                CL_INVALID_OPERATION},
               {{clCreateBuffer(context, CL_MEM_WRITE_ONLY, size, NULL, NULL), buffers[1]},
                CL_INVALID_OPERATION},
               {{buffers[0], clCreateBuffer(other, 0, size, NULL, NULL)}, CL_INVALID_CONTEXT}};
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k) {
    Check(app_runner_enqueue(runner, queue, 2, cases[k].buffers, NULL) - cases[k].error);
#ifdef WITH_LIBHONE
    Check(RunWithLibhone(queue, (int)sizes.rows, (int)sizes.cols, cases[k].buffers) - 1);
#endif
  }
  (void)sizes;
  Check(app_runner_enqueue(runner, queue, 1, buffers, NULL) - CL_INVALID_VALUE);
  queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  Check(app_runner_enqueue(runner, queue, 2, buffers, NULL) - CL_INVALID_COMMAND_QUEUE);
}

static void SumRows(cl_device_id device, int rows, int cols, unsigned flags, cl_mem_flags access) {
  static float x[kMostRows * kMostCols];
  float sums[kMostRows] = {0};
  for (int k = 0; k < rows * cols; ++k) x[k] = (float)(k / cols + 1);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const cl_mem buffers[] = {
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL),
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | access, sizeof sums, sums, NULL)};

  char name[256];
  Check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
  const app_row_sums_sizes sizes = {.rows = rows, .cols = cols};
  app_plan plan;
  const app_status status = app_row_sums_plan(name, sizes, flags, &plan);
  if (status != APP_OK) puts(app_status_text(status));
  app_runner runner;
  cl_event done;
  Check(app_runner_init(&runner, &plan, context, device));
  CheckRefusals(&runner, context, device, sizes, buffers);
  Check(app_runner_enqueue(&runner, queue, 2, buffers, &done));
  Check((runner.staging[1] != NULL) != (access == CL_MEM_WRITE_ONLY));
  app_runner_release(&runner);

  Check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof sums, sums, 1, &done, NULL));
  int wrong = 0;
  for (int row = 0; row < rows; ++row) wrong += sums[row] != (float)((row + 1) * cols);
#ifdef WITH_LIBHONE
  const float zero = 0;
  float again[kMostRows];
  Check(clEnqueueFillBuffer(queue, buffers[1], &zero, sizeof zero, 0, sizeof sums, 0, NULL, NULL));
  Check(RunWithLibhone(queue, rows, cols, buffers));
  Check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof again, again, 0, NULL, NULL));
  for (int row = 0; row < rows; ++row) wrong += again[row] != sums[row];
#endif
  const char* const provenances[] = {"", "tuned", "neighbor", "reference"};
  printf("%s %s [%s] under '%s': %d wrong\n", provenances[plan.provenance], plan.strategy,
         plan.params, plan.driver_version, wrong);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  Check(clGetPlatformIDs(1, &platform, NULL));
  Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  SumRows(device, 37, 512, APP_CHECKED_ONLY, CL_MEM_WRITE_ONLY);
  SumRows(device, 50, 1000, APP_CHECKED_ONLY, CL_MEM_READ_WRITE);
  SumRows(device, 50, 1000, APP_ALLOW_UNCHECKED, CL_MEM_READ_WRITE);
  return 0;
}
