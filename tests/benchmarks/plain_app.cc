// An OpenCL program that knows nothing of Hone, for layer_speed.py.
//
// plain_app transpose|stencil N LAUNCHES   the seconds a launch on an N×N grid, and a checksum
// plain_app launch N LAUNCHES              the least seconds that the host takes to set a tiny
//                                          kernel's three arguments and enqueue it

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace {

const char* source = R"(
__kernel void transpose(__global const float* in, __global float* out, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[x * n + y] = in[y * n + x];
}

__kernel void stencil(__global const float* in, __global float* out, int n) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  const bool inner = x > 0 && y > 0 && x < n - 1 && y < n - 1;
  out[at] = inner ? in[at - 1] + in[at + 1] + in[at - n] + in[at + n] - 4 * in[at] : in[at];
}
)";

void Check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "plain_app: OpenCL error %d\n", status);
  std::_Exit(1);
}

// The first GPU, or else the first device.
cl_device_id PickDevice() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  Check(clGetPlatformIDs(platforms.size(), platforms.data(), &count));
  cl_device_id device = nullptr;
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU}) {
    for (cl_uint k = 0; k < count; ++k) {
      if (clGetDeviceIDs(platforms.at(k), type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  return device;
}

double Seconds(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool host_only = std::string(argv[1]) == "launch";
  const int n = std::stoi(argv[2]);
  const int launch_count = std::stoi(argv[3]);

  cl_int status = CL_SUCCESS;
  cl_device_id device = PickDevice();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  Check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  Check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, host_only ? "stencil" : argv[1], &status);
  Check(status);
  std::vector<float> data(static_cast<size_t>(n) * n);
  for (size_t k = 0; k < data.size(); ++k) data[k] = static_cast<float>(k * k % 1009);
  const size_t bytes = data.size() * sizeof(float);
  const std::array buffers = {
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data.data(), nullptr),
      clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr)};

  const auto launch = [&](const cl_event* after) {
    const std::array<size_t, 2> global = {static_cast<size_t>(n), static_cast<size_t>(n)};
    for (cl_uint k = 0; k < 2; ++k) Check(clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]));
    Check(clSetKernelArg(kernel, 2, sizeof n, &n));
    Check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, global.data(), nullptr,
                                 after != nullptr ? 1 : 0, after, nullptr));
  };
  launch(nullptr);
  Check(clFinish(queue));

  constexpr int kBatch = 50;
  std::vector<double> times;
  for (int done = 0; done < launch_count; done += kBatch) {
    // Held back, the launches leave the host's cores to the thread that is being timed.
    cl_event gate = host_only ? clCreateUserEvent(context, nullptr) : nullptr;
    if (host_only) launch(&gate);
    times.push_back(Seconds([&] {
                      for (int k = 0; k < kBatch; ++k) launch(nullptr);
                      if (!host_only) Check(clFinish(queue));
                    }) /
                    kBatch);
    if (!host_only) continue;
    Check(clSetUserEventStatus(gate, CL_COMPLETE));
    Check(clFinish(queue));
    Check(clReleaseEvent(gate));
  }
  Check(
      clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr));
  unsigned checksum = 0;
  for (const float value : data) checksum = 31 * checksum + static_cast<int>(value);
  const double mean = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  std::printf("%.6g %u\n", host_only ? std::ranges::min(times) : mean, checksum);
}
