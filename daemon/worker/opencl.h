// OpenCL 1.2 through Khronos's C++ bindings, which own the handles and throw cl::Error.

#ifndef HONE_DAEMON_WORKER_OPENCL_H_
#define HONE_DAEMON_WORKER_OPENCL_H_

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string>

#include "absl/time/time.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/plan.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// The work that candidates, references and their data have given the device.
struct Tally {
  absl::Duration kernel_time;
  absl::Duration transfer_time;
  int64_t launch_count = 0;
  int64_t run_count = 0;
};

// What times a device's commands. See Stopwatch.
enum class Clock : uint8_t { kUntested, kDevice, kHost };

// An open device with its one in-order, profiling queue.
struct Context {
  v1::Device info;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
  mutable Tally tally;  // Since the last reply.
  mutable Clock clock = Clock::kUntested;

  bool is_cpu() const { return info.type() == v1::DEVICE_TYPE_CPU; }
};

// By the device's clock, from the start of one finished command to the end of another. Zero if the
// clock gives less than any command takes.
inline absl::Duration Span(const cl::Event& first, const cl::Event& last) {
  constexpr int64_t kLeastNanos = 10;
  const auto nanos = static_cast<int64_t>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                          first.getProfilingInfo<CL_PROFILING_COMMAND_START>());
  return absl::Nanoseconds(nanos < kLeastNanos ? 0 : nanos);
}

// Thrown when a candidate fails. The handler turns it into a reply.
struct Fault {
  v1::TrialStatus status;
  std::string detail;
  bool tainted = false;           // Whether this process can no longer be trusted.
  bool may_be_inherited = false;  // From a candidate that ran earlier.
};

// "clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES".
std::string ErrorText(const cl::Error& error);

// A driver's string as a Device holds it: UTF-8, without padding.
std::string CleanInfo(const std::string& text);

// Up to three extents as a range; none leaves the choice to the driver.
template <typename Extents>
cl::NDRange Range(const Extents& extents) {
  const auto at = [&](int d) { return static_cast<size_t>(extents[d]); };
  if (extents.empty()) return cl::NullRange;
  if (extents.size() == 1) return {at(0)};
  return extents.size() == 2 ? cl::NDRange(at(0), at(1)) : cl::NDRange(at(0), at(1), at(2));
}

// Sets an argument that is not a buffer.
void SetValue(cl::Kernel& kernel, int index, const v1::Argument& argument);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_OPENCL_H_
