#include "runtime/opencl/queue.h"

#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/opencl/images.h"

namespace hone::runtime::opencl {
namespace {

constexpr std::array<size_t, 3> kOrigin = {0, 0, 0};

// Calls one of the clEnqueue functions, which all end with the events to wait for and to return.
template <typename Function, typename... Arguments>
void Enqueue(const char* name, Function function, const Order& order, Arguments... arguments) {
  const EventList after(order.after);
  cl_event done = nullptr;
  Require(function(arguments..., after.count(), after.data(), order.done ? &done : nullptr), name);
  if (order.done != nullptr) *order.done = Own(done);
}

[[noreturn]] void FailLaunch(const DeviceError& error, const BoundLaunch& launch) {
  const std::string detail =
      absl::StrCat(error.what(), " for kernel ", launch.kernel, " with global [",
                   absl::StrJoin(launch.global_size, ", "), "] and local [",
                   absl::StrJoin(launch.local_size, ", "), "]");
  if (error.kind == DeviceError::Kind::kOutOfMemory) throw DeviceError(error.kind, detail);
  throw CandidateFault(v1::TRIAL_STATUS_LAUNCH_FAILED, detail, CandidateFault::Damage::kProcess);
}

}  // namespace

OpenClKernel::OpenClKernel(const cl::Program& program, const BoundLaunch& launch) try
    : launch_(launch), kernel_(program, launch.kernel.c_str()) {
  for (cl_uint k = 0; k < launch.arguments.size(); ++k) {
    if (const auto* local = std::get_if<LocalArgument>(&launch.arguments[k])) {
      kernel_.setArg(k, cl::Local(local->size_bytes));
    } else if (const auto* scalar = std::get_if<ScalarArgument>(&launch.arguments[k])) {
      kernel_.setArg(k, scalar->bytes.size(), scalar->bytes.data());
    } else if (const auto* packed = std::get_if<v1::Packed>(&launch.arguments[k])) {
      kernel_.setArg(k, packed->data().size(), packed->data().data());
    } else if (const auto* sampler = std::get_if<v1::Sampler>(&launch.arguments[k])) {
      kernel_.setArg(k, samplers_.emplace_back(
                            CreateSampler(program.getInfo<CL_PROGRAM_CONTEXT>(), *sampler)));
    } else if (std::holds_alternative<NullArgument>(launch.arguments[k])) {
      kernel_.setArg(k, cl::Buffer());
    }
  }
} catch (const cl::Error& error) {
  FailLaunch(Classify(error), launch);
}

std::shared_ptr<std::byte> Map(const cl::CommandQueue& queue, const Memory& memory,
                               size_t size_bytes, cl_map_flags flags) {
  cl_int status = CL_SUCCESS;
  void* const mapped = clEnqueueMapBuffer(queue(), Native(memory), CL_TRUE, flags, 0, size_bytes, 0,
                                          nullptr, nullptr, &status);
  Require(status, "clEnqueueMapBuffer");
  return {static_cast<std::byte*>(mapped), [queue, memory](std::byte* start) {
            clEnqueueUnmapMemObject(queue(), Native(memory), start, 0, nullptr, nullptr);
            clFinish(queue());
          }};
}

OpenClQueue::OpenClQueue(cl::CommandQueue queue)
    : queue_(std::move(queue)),
      properties_(Classifying([&] { return queue_.getInfo<CL_QUEUE_PROPERTIES>(); })) {}

void OpenClQueue::Launch(Kernel& kernel, std::span<const Memory> memory, const CallValues& values,
                         const Order& order) {
  const auto& own = static_cast<OpenClKernel&>(kernel);
  const BoundLaunch& launch = own.launch_;
  try {
    for (cl_uint k = 0; k < launch.arguments.size(); ++k) {
      if (const auto* buffer = std::get_if<BufferArgument>(&launch.arguments[k])) {
        cl_mem native = Native(memory[buffer->position]);
        Require(clSetKernelArg(own.kernel_(), k, sizeof(cl_mem), &native), "clSetKernelArg");
      } else if (std::holds_alternative<CallersArgument>(launch.arguments[k]) ||
                 std::holds_alternative<OffsetArgument>(launch.arguments[k])) {
        std::array<std::byte, sizeof(int64_t)> room{};
        const std::span<const std::byte> bytes = BytesOf(launch.arguments[k], values, room);
        Require(clSetKernelArg(own.kernel_(), k, bytes.size(), bytes.data()), "clSetKernelArg");
      }
    }
    Enqueue("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, order, queue_(), own.kernel_(),
            static_cast<cl_uint>(launch.global_size.size()), nullptr, launch.global_size.data(),
            launch.local_size.empty() ? nullptr : launch.local_size.data());
  } catch (const DeviceError& error) {
    FailLaunch(error, launch);
  }
}

void OpenClQueue::Write(const Memory& to, size_t offset_bytes, std::span<const std::byte> from,
                        const Order& order) {
  if (const std::optional<ImageFormat> image = FormatOf(to)) {
    return Enqueue("clEnqueueWriteImage", clEnqueueWriteImage, order, queue_(), Native(to),
                   order.blocks, kOrigin.data(), image->extents.data(), 0, 0, from.data());
  }
  Enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, order, queue_(), Native(to), order.blocks,
          offset_bytes, from.size(), from.data());
}

void OpenClQueue::Read(const Memory& from, size_t offset_bytes, std::span<std::byte> to,
                       const Order& order) {
  if (const std::optional<ImageFormat> image = FormatOf(from)) {
    return Enqueue("clEnqueueReadImage", clEnqueueReadImage, order, queue_(), Native(from),
                   order.blocks, kOrigin.data(), image->extents.data(), 0, 0, to.data());
  }
  Enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, order, queue_(), Native(from), order.blocks,
          offset_bytes, to.size(), to.data());
}

void OpenClQueue::Copy(const Place& from, const Place& to, size_t size_bytes, const Order& order) {
  if (const std::optional<ImageFormat> image = FormatOf(from.memory)) {
    return Enqueue("clEnqueueCopyImageToBuffer", clEnqueueCopyImageToBuffer, order, queue_(),
                   Native(from.memory), Native(to.memory), kOrigin.data(), image->extents.data(),
                   to.offset_bytes);
  }
  if (const std::optional<ImageFormat> image = FormatOf(to.memory)) {
    return Enqueue("clEnqueueCopyBufferToImage", clEnqueueCopyBufferToImage, order, queue_(),
                   Native(from.memory), Native(to.memory), from.offset_bytes, kOrigin.data(),
                   image->extents.data());
  }
  Enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, order, queue_(), Native(from.memory),
          Native(to.memory), from.offset_bytes, to.offset_bytes, size_bytes);
}

void OpenClQueue::Commit(const Memory& memory, const Order& order) {
  cl_mem native = Native(memory);
  Enqueue("clEnqueueMigrateMemObjects", clEnqueueMigrateMemObjects, order, queue_(), 1, &native,
          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
}

void OpenClQueue::Mark(const Order& order) {
  Enqueue("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList, order, queue_());
}

}  // namespace hone::runtime::opencl
