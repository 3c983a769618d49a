#include "client/layer/copies.h"

#include <algorithm>
#include <thread>
#include <tuple>

#include "client/layer/queues.h"
#include "client/layer/signature.h"

namespace hone::layer {
namespace {

// How long a command is given in a call that may not block, and in one that may.
constexpr std::chrono::milliseconds kBriefPatience(250);
constexpr std::chrono::milliseconds kLongPatience(2000);
constexpr std::chrono::microseconds kPollInterval(100);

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
  if (reading_ != nullptr) std::ignore = piece_.release();  // The driver may yet write to it.
}

cl_event Copies::Add(cl_command_queue queue, cl_mem buffer, uint64_t size_bytes, size_t index,
                     WaitList after) {
  context_ = Info<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  device_ = DeviceOf(queue);
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> copy(
      driver.clCreateBuffer(context_, CL_MEM_READ_WRITE, size_bytes, nullptr, &status));
  Require(status);
  cl_event done = nullptr;
  Require(driver.clEnqueueCopyBuffer(queue, buffer, copy.get(), 0, 0, size_bytes, after.count,
                                     after.events, &done));
  copies_.push_back({index, size_bytes, std::move(copy), Owned<cl_event>(done)});
  return done;
}

cl_int Copies::status() const {
  cl_int worst = CL_COMPLETE;
  for (const Copy& copy : copies_) {
    const cl_int status = StatusOf(copy.done.get());
    if (status > CL_COMPLETE) return status;
    worst = std::min(worst, status);
  }
  return worst;
}

void Copies::Await(MayBlock may_block) {
  const auto patience = may_block == MayBlock::kYes ? kLongPatience : kBriefPatience;
  for (const Copy& copy : copies_) patient_ = patient_ && AwaitEvent(copy.done.get(), patience);
}

bool Copies::Read(MayBlock may_block, const Take& take) {
  for (Copy& copy : copies_) {
    while (copy.read_bytes < copy.size_bytes) {
      const size_t length = std::min<uint64_t>(sizeof(Piece), copy.size_bytes - copy.read_bytes);
      if (reading_queue_ == nullptr) {
        piece_ = std::make_unique_for_overwrite<Piece>();
        cl_int status = CL_SUCCESS;
        reading_queue_.reset(driver.clCreateCommandQueue(context_, device_, 0, &status));
        Require(status);
      }
      if (reading_ == nullptr) {
        if (!session->HostLives()) throw Refusal{"`hone` has gone"};
        cl_event read = nullptr;
        Require(driver.clEnqueueReadBuffer(reading_queue_.get(), copy.buffer.get(), CL_FALSE,
                                           copy.read_bytes, length, piece_->data(), 0, nullptr,
                                           &read));
        reading_.reset(read);
        driver.clFlush(reading_queue_.get());
        if (may_block == MayBlock::kNo) patient_ = patient_ && AwaitEvent(read, kBriefPatience);
      }
      if (may_block == MayBlock::kYes) driver.clFinish(reading_queue_.get());
      const cl_int status = StatusOf(reading_.get());
      if (status > CL_COMPLETE) return false;
      reading_.reset();
      Require(status);
      take(copy.index, copy.read_bytes, {piece_->data(), length});
      copy.read_bytes += length;
    }
  }
  return true;
}

}  // namespace hone::layer
