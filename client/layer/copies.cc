#include "client/layer/copies.h"

#include <algorithm>
#include <thread>
#include <tuple>

#include "client/layer/signature.h"

namespace hone::layer {
namespace {

// How long a command is given in a call that may not block, and in one that may.
constexpr std::chrono::milliseconds kBriefPatience(250);
constexpr std::chrono::milliseconds kLongPatience(2000);
constexpr std::chrono::microseconds kPollInterval(100);
constexpr uint64_t kPieceBytes = 1 << 20;

void Require(cl_int status) {
  if (status == CL_SUCCESS) return;
  throw Refusal{"copying its buffers failed with OpenCL error " + std::to_string(status)};
}

// Whether the command has ended.
bool AwaitEvent(cl_event event, std::chrono::milliseconds patience) {
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (StatusOf(event) > CL_COMPLETE) {
    if (std::chrono::steady_clock::now() >= give_up) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
  return true;
}

}  // namespace

Copies::~Copies() {
  for (Copy& copy : copies_) {
    // The driver may yet write to it.
    if (copy.done != nullptr && StatusOf(copy.done.get()) > CL_COMPLETE)
      std::ignore = copy.bytes.release();
  }
}

cl_event Copies::Add(cl_command_queue queue, cl_mem buffer, uint64_t size_bytes, size_t index,
                     WaitList after) {
  Copy& copy = copies_.emplace_back(Copy{index, size_bytes});
  copy.bytes.reset(new (std::nothrow) char[size_bytes]);
  if (copy.bytes == nullptr) throw Refusal{"the host has no memory for a copy of its buffers"};
  const auto flags = Info<cl_mem_flags>(driver.clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
  if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    ReadThroughWindow(queue, buffer, after, copy);
  } else {
    cl_event done = nullptr;
    Require(driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size_bytes, copy.bytes.get(),
                                       after.count, after.events, &done));
    copy.done.reset(done);
  }
  return copy.done.get();
}

// A buffer that the host may not read passes through a small one that it may.
void Copies::ReadThroughWindow(cl_command_queue queue, cl_mem buffer, WaitList after, Copy& copy) {
  const auto context = Info<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  cl_int status = CL_SUCCESS;
  const Owned<cl_mem> window(driver.clCreateBuffer(
      context, CL_MEM_ALLOC_HOST_PTR, std::min(kPieceBytes, copy.size_bytes), nullptr, &status));
  Require(status);
  cl_event read = nullptr;
  for (uint64_t offset = 0; offset < copy.size_bytes; offset += kPieceBytes) {
    const size_t length = std::min(kPieceBytes, copy.size_bytes - offset);
    if (read != nullptr) after = {1, &read};
    cl_event filled = nullptr;
    Require(driver.clEnqueueCopyBuffer(queue, buffer, window.get(), offset, 0, length, after.count,
                                       after.events, &filled));
    const Owned<cl_event> owner(filled);
    Require(driver.clEnqueueReadBuffer(queue, window.get(), CL_FALSE, 0, length,
                                       copy.bytes.get() + offset, 1, &filled, &read));
    copy.done.reset(read);
  }
}

cl_int Copies::status() const {
  cl_int worst = CL_COMPLETE;
  for (const Copy& copy : copies_) {
    const cl_int status = copy.done != nullptr ? StatusOf(copy.done.get()) : CL_INVALID_EVENT;
    if (status > CL_COMPLETE) return status;
    worst = std::min(worst, status);
  }
  return worst;
}

void Copies::Await(MayBlock may_block) {
  const auto patience = may_block == MayBlock::kYes ? kLongPatience : kBriefPatience;
  for (const Copy& copy : copies_) patient_ = patient_ && AwaitEvent(copy.done.get(), patience);
}

void Copies::Read(const Take& take) {
  for (Copy& copy : copies_) {
    for (uint64_t offset = 0; offset < copy.size_bytes; offset += kPieceBytes) {
      if (!session->HostLives()) throw Refusal{"`hone` has gone"};
      take(copy.index, offset,
           {copy.bytes.get() + offset, std::min(kPieceBytes, copy.size_bytes - offset)});
    }
    copy.bytes.reset();
  }
}

}  // namespace hone::layer
