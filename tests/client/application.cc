// The least that uses libhone: one run of the workload in argv[1], through OpenCL's C API.

#define CL_TARGET_OPENCL_VERSION 120
#include <hone/client.h>

#include <cstdio>

int main(int, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  float value = 21;
  cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof value, nullptr, nullptr);

  hone::Client client(context, device);
  const auto choice = client.Run(queue, argv[1], {{"n", 1}}, {{"x", x}, {"y", y}});
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  std::printf("%s %g\n", hone::ToString(choice->provenance), value);
}
