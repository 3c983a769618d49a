#include "runtime/opencl/device.h"

#include <algorithm>
#include <utility>

#include "runtime/opencl/calibration.h"
#include "runtime/opencl/compiler.h"
#include "runtime/opencl/first_launch.h"
#include "runtime/opencl/images.h"
#include "runtime/opencl/inspector.h"
#include "runtime/opencl/queue.h"
#include "runtime/opencl/signature.h"

namespace hone::runtime::opencl {
namespace {

template <typename T>
T MemoryInfo(cl_mem memory, cl_mem_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  Require(clGetMemObjectInfo(memory, name, sizeof(T), &value, nullptr), "clGetMemObjectInfo");
  return value;
}

cl_ulong Timestamp(const Event& event, cl_profiling_info name) {
  cl_ulong nanos = 0;
  Require(clGetEventProfilingInfo(Native(event), name, sizeof nanos, &nanos, nullptr),
          "clGetEventProfilingInfo");
  return nanos;
}

class OpenClDevice : public Device {
 public:
  explicit OpenClDevice(Context context)
      : context_(std::move(context)), compiler_(MakeCompiler(context_)) {}

  const v1::Device& info() const override { return context_.info; }
  const Compiler& compiler() const override { return *compiler_; }

  void CheckLimits(const BoundPlan& plan) const override {
    Classifying([&] {
      CheckWorkGroupLimits(context_, plan);
      CheckImageLimits(context_, plan);
    });
  }

  bool CompleteBuild(const Module& module, const BoundPlan& plan) override {
    if (first_launch_queue_ == nullptr) first_launch_queue_ = MakeQueue();
    return CompileByLaunching(context_, *first_launch_queue_, module, plan);
  }

  Memory Allocate(size_t size_bytes) override {
    return CreateBuffer(context_, CL_MEM_READ_WRITE, size_bytes);
  }

  Memory AllocateImage(const v1::Buffer& layout) override { return CreateImage(context_, layout); }
  std::string DescribeImage(const v1::Buffer& layout) const override {
    return ImageText(ImageFormatOf(layout));
  }

  std::shared_ptr<std::byte> AllocatePinned(size_t size_bytes) override {
    const Memory pinned =
        CreateBuffer(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes);
    return Map(NewQueue(), pinned, size_bytes, CL_MAP_READ | CL_MAP_WRITE);
  }

  Memory View(const Memory& whole, size_t offset_bytes, size_t size_bytes,
              size_t overrun_bytes) override {
    const cl_buffer_region region{offset_bytes, SubBufferBytes(size_bytes, overrun_bytes)};
    cl_int status = CL_SUCCESS;
    cl_mem view = clCreateSubBuffer(Native(whole), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                    &region, &status);
    Require(status, "clCreateSubBuffer");
    return Own(view);
  }

  MemoryFacts FactsOf(const Memory& memory) const override {
    cl_mem own = Native(memory);
    const auto flags = MemoryInfo<cl_mem_flags>(own, CL_MEM_FLAGS);
    const auto parent = MemoryInfo<cl_mem>(own, CL_MEM_ASSOCIATED_MEMOBJECT);
    cl_mem allocation = parent == nullptr ? own : parent;
    MemoryFacts facts{
        .is_foreign = MemoryInfo<cl_context>(own, CL_MEM_CONTEXT) != context_.context(),
        .size_bytes = MemoryInfo<size_t>(own, CL_MEM_SIZE),
        .kernels_may_read = (flags & CL_MEM_WRITE_ONLY) == 0,
        .kernels_may_write = (flags & CL_MEM_READ_ONLY) == 0,
        .allocation = allocation,
        .start = parent == nullptr ? 0 : MemoryInfo<size_t>(own, CL_MEM_OFFSET)};
    if (const std::optional<ImageFormat> image = FormatOf(memory)) {
      facts.image = ImageText(*image);
    } else if (((parent == nullptr ? flags : MemoryInfo<cl_mem_flags>(parent, CL_MEM_FLAGS)) &
                CL_MEM_USE_HOST_PTR) != 0) {
      facts.start += reinterpret_cast<uintptr_t>(MemoryInfo<void*>(allocation, CL_MEM_HOST_PTR));
      facts.allocation = nullptr;
    }
    return facts;
  }

  Memory Retain(const Memory& borrowed) const override {
    Require(clRetainMemObject(Native(borrowed)), "clRetainMemObject");
    return Own(Native(borrowed));
  }

  std::unique_ptr<Queue> MakeQueue() override { return std::make_unique<OpenClQueue>(NewQueue()); }

  std::unique_ptr<Queue> BorrowQueue(void* native) override {
    return Classifying([&] {
      const cl::CommandQueue queue(static_cast<cl_command_queue>(native), /*retainObject=*/true);
      const bool is_ours = queue.getInfo<CL_QUEUE_CONTEXT>()() == context_.context() &&
                           queue.getInfo<CL_QUEUE_DEVICE>()() == context_.device();
      return is_ours ? std::make_unique<OpenClQueue>(queue) : nullptr;
    });
  }

  std::unique_ptr<Inspector> MakeInspector(Queue& queue) override {
    return opencl::MakeInspector(context_, static_cast<OpenClQueue&>(queue));
  }

  Event MakeHostEvent() override {
    cl_int status = CL_SUCCESS;
    cl_event event = clCreateUserEvent(context_.context(), &status);
    Require(status, "clCreateUserEvent");
    return Own(event);
  }

  void Complete(const Event& host_event) override {
    Require(clSetUserEventStatus(Native(host_event), CL_COMPLETE), "clSetUserEventStatus");
  }

  // NVIDIA's driver submits held launches no quicker than they can be queued, from a thread that
  // then keeps a core busy until the queue has been idle for 0.1 s.
  bool should_hold_timed_launches() const override { return info().vendor() != "nvidia"; }

  // The drivers of AMD's and Intel's GPUs submit each launch only once it is free to run.
  bool runs_launches_back_to_back() const override {
    return context_.is_cpu() || (info().vendor() != "amd" && info().vendor() != "intel");
  }

  EventState StateOf(const Event& event) const override {
    const cl_int status = ExecutionStatus(event);
    if (status == CL_COMPLETE) return EventState::kComplete;
    return status > CL_COMPLETE ? EventState::kPending : EventState::kFailed;
  }

  void Wait(std::span<const Event> events) const override {
    if (events.empty()) return;
    const EventList list(events);
    Require(clWaitForEvents(list.count(), list.data()), "clWaitForEvents");
  }

  absl::Duration Elapsed(const Event& first, const Event& last) const override {
    constexpr int64_t kLeastNanos = 10;
    const auto nanos = static_cast<int64_t>(Timestamp(last, CL_PROFILING_COMMAND_END) -
                                            Timestamp(first, CL_PROFILING_COMMAND_START));
    return absl::Nanoseconds(nanos < kLeastNanos ? 0 : nanos);
  }

  v1::DevicePeaks Calibrate() override {
    OpenClQueue queue(NewQueue());
    return Classifying([&] { return MeasurePeaks(context_, *this, queue); });
  }

 private:
  cl::CommandQueue NewQueue() const {
    return Classifying([&] {
      return cl::CommandQueue(context_.context, context_.device, CL_QUEUE_PROFILING_ENABLE);
    });
  }

  // Intel's GPUs drop a write past the end of a sub-buffer, so it has to include the overrun. It
  // must still fit a __constant argument if the data does. NVIDIA's GPUs drop nothing, and have too
  // little constant memory to spare any.
  size_t SubBufferBytes(size_t size_bytes, size_t overrun_bytes) const {
    if (info().vendor() == "nvidia") return size_bytes;
    const size_t most_constant =
        Classifying([&] { return context_.device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(); });
    const size_t with_overrun = size_bytes + overrun_bytes;
    return size_bytes <= most_constant ? std::min(with_overrun, most_constant) : with_overrun;
  }

  const Context context_;
  const std::unique_ptr<Compiler> compiler_;
  // It outlasts the call, since releasing it may wait for a kernel that never ends.
  std::unique_ptr<Queue> first_launch_queue_;
};

}  // namespace

std::unique_ptr<Device> MakeDevice(Context context) {
  return std::make_unique<OpenClDevice>(std::move(context));
}

}  // namespace hone::runtime::opencl
