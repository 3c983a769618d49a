// Multiplies two matrices again and again, and gets faster as the daemon tunes.
//
//   sgemm_loop [SIZE [SECONDS]]
//
// It runs on the first GPU, or else the first device. Twice a second, it prints its speed.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "hone/client.h"

namespace {

cl::Device PickDevice() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_DEFAULT}) {
    for (const cl::Platform& platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS) {
        return cl::Device(device);
      }
    }
  }
  throw std::runtime_error("there is no OpenCL device");
}

void Loop(size_t n, double seconds) {
  const cl::Device device = PickDevice();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device, CL_QUEUE_PROFILING_ENABLE);
  std::vector<float> ones(n * n, 1);
  const cl::Buffer a(queue, ones.begin(), ones.end(), /*readOnly=*/true);
  const cl::Buffer b(queue, ones.begin(), ones.end(), /*readOnly=*/true);
  const cl::Buffer c(context, CL_MEM_READ_WRITE, n * n * sizeof(float));

  hone::Client client(context(), device());
  const auto now = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::printf("seconds    GFLOP/s  plan\n");
  for (double since = 0, runs = 1; since < seconds; ++runs) {
    const auto plan = client.Run(queue(), "sgemm", {{"m", n}, {"n", n}, {"k", n}},
                                 {{"a", a()}, {"b", b()}, {"c", c()}});
    queue.finish();
    if (now() < since + 0.5) continue;

    float corner = 0;
    queue.enqueueReadBuffer(c, CL_TRUE, (n * n - 1) * sizeof corner, sizeof corner, &corner);
    if (corner != static_cast<float>(n)) throw std::runtime_error("the product is wrong");
    std::printf("%7.2f %10.2f  %s %s", now(), 2e-9 * n * n * n * runs / (now() - since),
                hone::ToString(plan->provenance), plan->strategy.c_str());
    for (const auto& [name, value] : plan->params)
      std::printf(" %s=%s", name.c_str(), value.c_str());
    std::printf("\n");
    std::fflush(stdout);
    since = now();
    runs = 0;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Loop(argc > 1 ? std::stoul(argv[1]) : 1024, argc > 2 ? std::stod(argv[2]) : 60);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sgemm_loop: %s\n", error.what());
    return 1;
  }
}
