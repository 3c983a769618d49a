// Runs the workloads of call_workloads.py through an exported header, or with any argument through
// libhone, and prints their outputs and some refusals.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <cstdio>
#include <cstdlib>

#include "hone/client.h"
#include "tuned.h"

namespace {

constexpr size_t kCount = 1000;

cl::Buffer Wave(size_t count, int period, cl_mem_flags flags = CL_MEM_READ_WRITE) {
  std::vector<float> values(count);
  for (size_t k = 0; k < count; ++k) values[k] = static_cast<float>(k % period) - 2;
  return {flags | CL_MEM_COPY_HOST_PTR, count * sizeof(float), values.data()};
}

void Print(const cl::Buffer& buffer) {
  std::vector<float> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(float));
  cl::copy(buffer, values.begin(), values.end());
  for (const float value : values) std::printf("%g ", value);
  std::printf("\n");
}

void Require(int error) {
  if (error != 0) std::exit(error);
}

struct Settings {
  int shift;
  float gain;
};

struct Data {
  cl::Buffer w = Wave(kCount + 1, 5), x = Wave(kCount + 2, 7), y = Wave(kCount + 3, 3);
  cl::Buffer v = Wave(kCount + 2, 11, CL_MEM_WRITE_ONLY);
  std::vector<cl_uchar> white = std::vector<cl_uchar>(size_t{4} * 40 * 24, 255);
  cl::Image2D source{cl::Context::getDefault(),
                     CL_MEM_COPY_HOST_PTR,
                     {CL_RGBA, CL_UNORM_INT8},
                     40,
                     24,
                     0,
                     white.data()};
  cl::Image2D target{cl::Context::getDefault(), CL_MEM_WRITE_ONLY, {CL_RGBA, CL_FLOAT}, 40, 24};
  cl::Buffer pixels = Wave(size_t{12} * 40 * 24, 1);
  cl_float4 tint = {{1, 2, 3, 4}};
  Settings settings = {2, 3};
};

void ThroughHeader(const cl::Device& device, cl_command_queue queue, const Data& data) {
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  app_plan plan;
  app_runner runner;
  const auto start = [&](app_status status) {
    Require(status);
    Require(app_runner_init(&runner, &plan, cl::Context::getDefault()(), device()));
    std::printf("%s\n", plan.strategy);
  };

  start(app_gated_plan(name.c_str(), {kCount}, APP_CHECKED_ONLY, &plan));
  const cl_mem vectors[] = {data.w(), data.x(), data.y()};
  const cl_mem constants[] = {data.w(), nullptr, nullptr};
  const int negate = 1;
  Require(app_runner_set_offset(&runner, "w", 1) | app_runner_set_offset(&runner, "x", 2) |
          app_runner_set_offset(&runner, "y", 3) |
          app_runner_set_scalar(&runner, "negate", sizeof negate, &negate));
  Require(app_runner_enqueue(&runner, queue, 3, vectors, nullptr) - CL_INVALID_KERNEL_ARGS);
  std::printf("scalar %s is missing\n", runner.refused);
  for (const float alpha : {0.5F, 2.0F}) {
    Require(app_runner_set_scalar(&runner, "alpha", sizeof alpha, &alpha));
    Require(app_runner_enqueue(&runner, queue, 3, vectors, nullptr));
    Require(app_runner_prepare(&runner, queue, 3, constants));
  }
  app_runner_release(&runner);

  start(app_smoothing_plan(name.c_str(), {kCount, 4}, APP_ALLOW_UNCHECKED, &plan));
  const cl_mem smoothed[] = {data.x(), data.v()};
  Require(app_runner_enqueue(&runner, queue, 2, smoothed, nullptr));
  app_runner_release(&runner);
  Require(app_smoothing_plan(name.c_str(), {kCount, 4096}, APP_CHECKED_ONLY, &plan) -
          APP_BAD_SIZES);

  start(app_picture_plan(name.c_str(), {40, 24}, APP_CHECKED_ONLY, &plan));
  const cl_mem pictures[] = {data.source(), data.target(), data.pixels()};
  const cl_mem swapped[] = {data.target(), data.source(), data.pixels()};
  Require(app_runner_set_scalar(&runner, "tint", sizeof data.tint, &data.tint) |
          app_runner_set_scalar(&runner, "settings", sizeof data.settings, &data.settings));
  if (app_runner_enqueue(&runner, queue, 3, swapped, nullptr) == CL_SUCCESS) std::exit(1);
  Require(app_runner_enqueue(&runner, queue, 3, pictures, nullptr));
  app_runner_release(&runner);
}

void ThroughLibrary(const cl::Device& device, cl_command_queue queue, const Data& data) {
  const cl::Context context = cl::Context::getDefault();
  hone::Operation gated =
      hone::Client(context(), device()).Prepare(queue, "gated", {}, {{"w", data.w(), 1}});
  std::printf("%s\n", gated.Lookup()->strategy.c_str());
  try {
    gated.Run(queue, {{"x", data.x()}, {"y", data.y()}, {"negate", 0}});
  } catch (const hone::Error& error) {
    std::printf("%s\n", error.what());
  }
  for (const double alpha : {0.5, 2.0}) {
    gated.Run(queue, {{"x", data.x(), 2}, {"y", data.y(), 3}, {"alpha", alpha}, {"negate", true}});
  }

  hone::Options options;
  options.allow_unchecked = true;
  hone::Client client(context(), device(), options);
  std::printf("%s\n",
              client.Run(queue, "smoothing", {{"steps", 4}}, {{"u", data.x()}, {"v", data.v()}})
                  ->strategy.c_str());
  const std::vector<hone::Binding> arguments = {{"source", data.source()},
                                                {"target", data.target()},
                                                {"pixels", data.pixels()},
                                                {"tint", data.tint},
                                                {"settings", data.settings}};
  std::printf("%s\n", client.Run(queue, "picture", {}, arguments)->strategy.c_str());
}

}  // namespace

int main(int argument_count, char** /*arguments*/) {
  const cl::CommandQueue queue = cl::CommandQueue::getDefault();
  const Data data;
  (argument_count > 1 ? ThroughLibrary : ThroughHeader)(cl::Device::getDefault(), queue(), data);
  const cl::Buffer painted(CL_MEM_READ_WRITE, size_t{16} * 40 * 24);
  queue.enqueueCopyImageToBuffer(data.target, painted, {0, 0, 0}, {40, 24, 1}, 0);
  for (const cl::Buffer& buffer : {data.y, data.v, painted, data.pixels}) Print(buffer);
}
