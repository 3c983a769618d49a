#include "client/layer/host_copies.h"

#include <algorithm>
#include <thread>
#include <tuple>

#include "client/layer/arguments.h"

namespace hone::layer {
namespace {

// How long to wait for a copy, with MayBlock::kNo and with MayBlock::kYes.
constexpr std::chrono::milliseconds kShortTimeout(250);
constexpr std::chrono::milliseconds kLongTimeout(2000);
constexpr std::chrono::microseconds kPollInterval(100);
constexpr uint64_t kPieceBytes = 1 << 20;

void RequireSuccess(cl_int status) {
  if (status == CL_SUCCESS) return;
  throw CaptureRefusal{"copying its buffers failed with OpenCL error " + std::to_string(status)};
}

// Returns whether the command ended within `timeout`.
bool AwaitEvent(cl_event event, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (StatusOf(event) > CL_COMPLETE) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
  return true;
}

}  // namespace

HostCopies::~HostCopies() {
  for (HostCopy& copy : copies_) {
    // Leak the bytes of an unfinished copy, since the driver may still write to them.
    if (copy.done != nullptr && StatusOf(copy.done.get()) > CL_COMPLETE)
      std::ignore = copy.bytes.release();
  }
}

cl_event HostCopies::Add(cl_command_queue queue, cl_mem buffer, const ArgumentRecord& record,
                         size_t index, WaitList after) {
  const uint64_t size_bytes = record.size_bytes;
  HostCopy& copy = copies_.emplace_back(HostCopy{index, size_bytes});
  copy.bytes.reset(new (std::nothrow) char[size_bytes]);
  if (copy.bytes == nullptr)
    throw CaptureRefusal{"the host has no memory for a copy of its buffers"};
  const auto flags = Info<cl_mem_flags>(driver.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
  cl_event done = nullptr;
  if (record.image.is_image()) {
    const std::array<size_t, 3> origin{};
    std::array<size_t, 3> region{};
    std::ranges::transform(record.image.extents, region.begin(),
                           [](uint64_t extent) { return std::max<size_t>(extent, 1); });
    RequireSuccess(driver.clEnqueueReadImage(queue, buffer, CL_FALSE, origin.data(), region.data(),
                                             0, 0, copy.bytes.get(), after.count, after.events,
                                             &done));
    copy.done.reset(done);
  } else if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    ReadThroughStaging(queue, buffer, after, copy);
  } else {
    RequireSuccess(driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size_bytes,
                                              copy.bytes.get(), after.count, after.events, &done));
    copy.done.reset(done);
  }
  return copy.done.get();
}

// Reads a buffer that the host may not read, piece by piece through a small one that it may.
void HostCopies::ReadThroughStaging(cl_command_queue queue, cl_mem buffer, WaitList after,
                                    HostCopy& copy) {
  const auto context = Info<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  cl_int status = CL_SUCCESS;
  const OwnedHandle<cl_mem> staging(driver.clCreateBuffer(
      context, CL_MEM_ALLOC_HOST_PTR, std::min(kPieceBytes, copy.size_bytes), nullptr, &status));
  RequireSuccess(status);
  cl_event read = nullptr;
  for (uint64_t offset = 0; offset < copy.size_bytes; offset += kPieceBytes) {
    const size_t length = std::min(kPieceBytes, copy.size_bytes - offset);
    if (read != nullptr) after = {1, &read};
    cl_event filled = nullptr;
    RequireSuccess(driver.clEnqueueCopyBuffer(queue, buffer, staging.get(), offset, 0, length,
                                              after.count, after.events, &filled));
    const OwnedHandle<cl_event> owner(filled);
    RequireSuccess(driver.clEnqueueReadBuffer(queue, staging.get(), CL_FALSE, 0, length,
                                              copy.bytes.get() + offset, 1, &filled, &read));
    copy.done.reset(read);
  }
}

cl_int HostCopies::status() const {
  cl_int worst = CL_COMPLETE;
  for (const HostCopy& copy : copies_) {
    const cl_int status = copy.done != nullptr ? StatusOf(copy.done.get()) : CL_INVALID_EVENT;
    if (status > CL_COMPLETE) return status;
    worst = std::min(worst, status);
  }
  return worst;
}

void HostCopies::Await(MayBlock may_block) {
  const auto timeout = may_block == MayBlock::kYes ? kLongTimeout : kShortTimeout;
  for (const HostCopy& copy : copies_)
    may_wait_ = may_wait_ && AwaitEvent(copy.done.get(), timeout);
}

void HostCopies::Consume(const PieceConsumer& consume) {
  for (HostCopy& copy : copies_) {
    for (uint64_t offset = 0; offset < copy.size_bytes; offset += kPieceBytes) {
      if (!session->SupervisorIsAlive()) throw CaptureRefusal{"`hone` has gone"};
      consume(copy.index, offset,
              {copy.bytes.get() + offset, std::min(kPieceBytes, copy.size_bytes - offset)});
    }
    copy.bytes.reset();
  }
}

}  // namespace hone::layer
