// An OpenCL program that knows nothing of Hone, for layer_speed.py.
//
// plain_app transpose|stencil N LAUNCHES   the seconds a launch on an N×N grid, and a checksum
// plain_app launch N LAUNCHES              the seconds that the loader and its layers add to a tiny
//                                          kernel's three arguments and launch, a checksum, and the
//                                          seconds that the driver takes

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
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

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

constexpr int kBatch = 50;

struct Times {
  double launch_s = 0;
  double driver_s = 0;
};

Times TimeDevice(cl_command_queue queue, int launch_count, const auto& launch) {
  int done = 0;
  double seconds = 0;
  for (; done < launch_count; done += kBatch) {
    seconds += Seconds([&] {
      for (int k = 0; k < kBatch; ++k) launch(/*direct=*/false);
      Check(clFinish(queue));
    });
  }
  return {seconds / done};
}

// A driver's own cost differs between processes by more than a layer adds, so each batch is set
// against one beside it that goes straight to the driver.
Times TimeHost(cl_context context, cl_command_queue queue, int launch_count, const auto& launch) {
  std::vector<double> added;
  std::vector<double> driver;
  for (int batch = 0; batch * kBatch < launch_count; ++batch) {
    std::array<double, 2> by_direct{};
    for (const bool direct : {batch % 2 == 0, batch % 2 != 0}) {
      // Held back, the launches leave the host's cores to the thread that is being timed.
      cl_event gate = clCreateUserEvent(context, nullptr);
      launch(direct, &gate);
      by_direct[direct] = Seconds([&] {
        for (int k = 0; k < kBatch; ++k) launch(direct);
      });
      Check(clSetUserEventStatus(gate, CL_COMPLETE));
      Check(clFinish(queue));
      Check(clReleaseEvent(gate));
    }
    added.push_back(by_direct[false] - by_direct[true]);
    driver.push_back(by_direct[true]);
  }
  return {Median(added) / kBatch, Median(driver) / kBatch};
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

  // Every OpenCL object starts with its driver's table of calls, which passes no loader or layer.
  const cl_icd_dispatch& driver = **reinterpret_cast<const cl_icd_dispatch**>(queue);
  const auto launch = [&](bool direct, const cl_event* after = nullptr) {
    const auto set_argument = direct ? driver.clSetKernelArg : clSetKernelArg;
    const auto enqueue = direct ? driver.clEnqueueNDRangeKernel : clEnqueueNDRangeKernel;
    const std::array<size_t, 2> global = {static_cast<size_t>(n), static_cast<size_t>(n)};
    for (cl_uint k = 0; k < 2; ++k) Check(set_argument(kernel, k, sizeof(cl_mem), &buffers[k]));
    Check(set_argument(kernel, 2, sizeof n, &n));
    Check(enqueue(queue, kernel, 2, nullptr, global.data(), nullptr, after != nullptr ? 1 : 0,
                  after, nullptr));
  };
  launch(/*direct=*/false);
  Check(clFinish(queue));

  const Times times = host_only ? TimeHost(context, queue, launch_count, launch)
                                : TimeDevice(queue, launch_count, launch);
  Check(
      clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr));
  unsigned checksum = 0;
  for (const float value : data) checksum = 31 * checksum + static_cast<int>(value);
  std::printf("%.6g %u", times.launch_s, checksum);
  if (host_only) std::printf(" %.6g", times.driver_s);
  std::printf("\n");
}
