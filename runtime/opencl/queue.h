#ifndef HONE_RUNTIME_OPENCL_QUEUE_H_
#define HONE_RUNTIME_OPENCL_QUEUE_H_

#include <memory>
#include <span>

#include "absl/container/inlined_vector.h"
#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

class OpenClKernel : public Kernel {
 public:
  // Throws a LAUNCH_FAILED fault if the kernel is missing or refuses an argument.
  OpenClKernel(const cl::Program& program, const BoundLaunch& launch);

 private:
  friend class OpenClQueue;

  const BoundLaunch& launch_;
  cl::Kernel kernel_;
  std::vector<cl::Sampler> samplers_;
};

// Events as OpenCL's functions take them.
class EventList {
 public:
  explicit EventList(std::span<const Event> events) {
    for (const Event& event : events) events_.push_back(Native(event));
  }

  cl_uint count() const { return static_cast<cl_uint>(events_.size()); }
  const cl_event* data() const { return events_.empty() ? nullptr : events_.data(); }

 private:
  absl::InlinedVector<cl_event, 8> events_;
};

// Maps the start of `memory` until the result is dropped. Both steps wait for `queue`.
std::shared_ptr<std::byte> Map(const cl::CommandQueue& queue, const Memory& memory,
                               size_t size_bytes, cl_map_flags flags);

class OpenClQueue : public Queue {
 public:
  explicit OpenClQueue(cl::CommandQueue queue);

  const cl::CommandQueue& native() const { return queue_; }

  bool is_in_order() const override {
    return (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  }
  bool is_timed() const override { return (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0; }

  void Launch(Kernel& kernel, std::span<const Memory> memory, const CallValues& values,
              const Order& order) override;
  void Write(const Memory& to, size_t offset_bytes, std::span<const std::byte> from,
             const Order& order) override;
  void Read(const Memory& from, size_t offset_bytes, std::span<std::byte> to,
            const Order& order) override;
  void Copy(const Place& from, const Place& to, size_t size_bytes, const Order& order) override;
  void Commit(const Memory& memory, const Order& order) override;
  void Mark(const Order& order) override;

  std::shared_ptr<std::byte> MapForWriting(const Memory& memory, size_t size_bytes) override {
    return Map(queue_, memory, size_bytes, CL_MAP_WRITE_INVALIDATE_REGION);
  }

  void Flush() override { Require(clFlush(queue_()), "clFlush"); }
  void Finish() override { Require(clFinish(queue_()), "clFinish"); }

 private:
  const cl::CommandQueue queue_;
  const cl_command_queue_properties properties_;
};

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_QUEUE_H_
