// Lets shipped.c give libhone the same work, and the same bad buffers, as the header's runner.

#define CL_TARGET_OPENCL_VERSION 120
#include <hone/client.h>

extern "C" int RunWithLibhone(cl_command_queue queue, int rows, int cols, const cl_mem* buffers) {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  try {
    hone::Client(context, device)
        .Run(queue, "row_sums", {{"rows", rows}, {"cols", cols}},
             {{"x", buffers[0]}, {"sums", buffers[1]}});
    return 0;
  } catch (const hone::Error& error) {
    return error.code() == hone::Error::Code::kBadInput ? 1 : 2;
  }
}
