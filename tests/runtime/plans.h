#ifndef HONE_TESTS_RUNTIME_PLANS_H_
#define HONE_TESTS_RUNTIME_PLANS_H_

// Small plans for the tests that use a device, and the choice of that device.

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "runtime/backend.h"

namespace hone {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// A Buffer of `count` floats, in Protobuf's text form.
inline std::string Floats(const std::string& name, const std::string& role, int64_t count) {
  return absl::StrCat("{name: '", name, "' type: ELEMENT_TYPE_FLOAT role: BUFFER_ROLE_", role,
                      " shape: ", count, " size_bytes: ", 4 * count, "}");
}

// A Launch of `kernel(to, from, factor)` over `count` work-items, likewise.
inline std::string Scaling(const std::string& kernel, const std::string& to,
                           const std::string& from, double factor, int64_t count) {
  return absl::StrCat("{kernel: '", kernel, "' global_size: ", count, " arguments: [{buffer: '", to,
                      "'}, {buffer: '", from,
                      "'}, {scalar: {type: ELEMENT_TYPE_FLOAT real: ", factor, "}}]}");
}

// y = 6 * x on `count` floats, in two launches through the scratch t.
inline v1::Plan SixTimes(const std::string& source, int64_t count) {
  auto plan = FromText<v1::Plan>(absl::StrCat(
      "buffers: [", Floats("x", "IN", count), ",", Floats("y", "OUT", count),
      "] scratch: ", Floats("t", "SCRATCH", count), " launches: [",
      Scaling("scale", "t", "x", 2, count), ",", Scaling("scale", "y", "t", 3, count), "]"));
  plan.set_source(source);
  return plan;
}

inline constexpr const char* kOpenClSource = R"cl(
kernel void scale(global float* to, global const float* from, float factor) {
  to[get_global_id(0)] = factor * from[get_global_id(0)];
}
kernel void reverse(global float* x, local float* tile) {
  const size_t k = get_local_id(0);
  tile[k] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[get_local_size(0) - 1 - k];
})cl";

inline constexpr const char* kCudaSource = R"cu(
__global__ void scale(float* to, const float* from, float factor) {
  const int k = blockIdx.x * blockDim.x + threadIdx.x;
  to[k] = factor * from[k];
}
extern "C" __global__ void reverse(float* x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  x[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
})cu";

inline bool WantsGpu() {
  const char* const wanted = std::getenv("HONE_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  return wanted != nullptr && std::string(wanted) == "gpu";
}

// The first device of the type that HONE_TEST_DEVICE names: "cpu", unless it says "gpu".
inline v1::Device ChosenDevice(runtime::Backend& backend) {
  for (const v1::Device& device : backend.List().devices) {
    if (device.type() == (WantsGpu() ? v1::DEVICE_TYPE_GPU : v1::DEVICE_TYPE_CPU)) return device;
  }
  throw std::runtime_error("there is no device of the type that HONE_TEST_DEVICE names");
}

}  // namespace hone

#endif  // HONE_TESTS_RUNTIME_PLANS_H_
