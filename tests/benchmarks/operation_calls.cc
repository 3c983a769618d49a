// Times an operation's Run beside the driver's own calls for a kernel with the same arguments, and
// prints the nanoseconds of each. operation_calls.py runs it, with "gpu" or "cpu".

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "hone/client.h"

namespace {

constexpr int kCallsInABlock = 20;
constexpr int kBlocks = 1001;
constexpr size_t kRows = 64;

// The queue is held meanwhile, so that the device's work does not disturb the host.
double NanosecondsPerCall(const cl::CommandQueue& queue, const auto& call) {
  cl::UserEvent gate(queue.getInfo<CL_QUEUE_CONTEXT>());
  const std::vector<cl::Event> held = {gate};
  queue.enqueueBarrierWithWaitList(&held);
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < kCallsInABlock; ++k) call();
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  gate.setStatus(CL_COMPLETE);
  queue.finish();
  return taken.count() / kCallsInABlock;
}

void Measure(cl_device_type type) {
  const cl::Context context(type);
  const cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>()[0];
  const cl::CommandQueue queue(context, device);
  std::vector<int> zeros(kRows + 1);
  std::array<cl::Buffer, 5> buffers;
  for (cl::Buffer& buffer : buffers)
    buffer = cl::Buffer(context, zeros.begin(), zeros.end(), /*readOnly=*/false);

  hone::Operation operation =
      hone::Client(context(), device())
          .Prepare(
              queue(), "spmv", {{"rows", kRows}, {"cols", kRows}, {"nnz", kRows}},
              {{"row_start", buffers[0]()}, {"column", buffers[1]()}, {"value", buffers[2]()}});
  const cl::Program program(context,
                            "kernel void k(global int* a, global int* b, global int* c, global "
                            "int* x, global int* y, float f, float g) {}",
                            /*build=*/true);
  cl::Kernel kernel(program, "k");

  std::vector<double> own(kBlocks), through_hone(kBlocks);
  for (int block = 0; block < kBlocks; ++block) {
    own[block] = NanosecondsPerCall(queue, [&] {
      for (cl_uint k = 0; k < buffers.size(); ++k) kernel.setArg(k, buffers[k]);
      kernel.setArg(5, 1.0F);
      kernel.setArg(6, 0.0F);
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, kRows);
    });
    through_hone[block] = NanosecondsPerCall(queue, [&] {
      operation.Run(queue(),
                    {{"x", buffers[3]()}, {"y", buffers[4]()}, {"alpha", 1.0F}, {"beta", 0.0F}});
    });
  }
  std::ranges::sort(own);
  std::ranges::sort(through_hone);
  std::printf("%.0f %.0f\n", own[kBlocks / 2], through_hone[kBlocks / 2]);
}

}  // namespace

int main(int argument_count, char** arguments) {
  try {
    Measure(argument_count > 1 && std::string_view(arguments[1]) == "cpu" ? CL_DEVICE_TYPE_CPU
                                                                          : CL_DEVICE_TYPE_GPU);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "operation_calls: %s\n", error.what());
    return 1;
  }
}
