#include "client/layer/capture.h"

#include <algorithm>
#include <system_error>
#include <thread>
#include <tuple>

#include "client/layer/buffers.h"
#include "client/layer/queues.h"

namespace hone::layer {
namespace {

// How long a call that may not block gives the read of a piece.
constexpr std::chrono::milliseconds kReadPatience(250);
constexpr std::chrono::microseconds kReadPollInterval(100);
// The copies take at most this fraction of the device's memory, which the program may yet need.
constexpr uint64_t kMemoryShare = 4;

struct KeptCaptures {
  std::mutex mutex;
  std::vector<std::unique_ptr<Capture>> captures;
};

KeptCaptures& Kept() {
  static KeptCaptures& kept = *new KeptCaptures;
  return kept;
}

std::atomic<int> kept_count = 0;
std::atomic<uint64_t> all_held_bytes = 0;

void Require(cl_int status) {
  if (status == CL_SUCCESS) return;
  throw Refusal{"copying its buffers failed with OpenCL error " + std::to_string(status)};
}

void AwaitBriefly(cl_event event) {
  const auto give_up = std::chrono::steady_clock::now() + kReadPatience;
  while (StatusOf(event) > CL_COMPLETE && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(kReadPollInterval);
  }
}

}  // namespace

Capture::Capture(Site& site, cl_command_queue queue, WaitList after)
    : site_(site),
      context_(Info<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
      device_(DeviceOf(queue)),
      after_(after) {}

Capture::~Capture() {
  if (reading_ != nullptr) std::ignore = piece_.release();  // The driver may yet write to it.
  all_held_bytes -= held_bytes_;
  Stage unfinished = Stage::kCapturing;
  site_.stage.compare_exchange_strong(unfinished, Stage::kWanted);
}

std::unique_ptr<Capture> Capture::Begin(Site& site, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after) {
  Stage wanted = Stage::kWanted;
  if (!site.stage.compare_exchange_strong(wanted, Stage::kCapturing)) return nullptr;
  if (!session->HostLives()) {
    site.stage = Stage::kCounted;
    return nullptr;
  }
  std::unique_ptr<Capture> capture(new Capture(site, queue, after));
  std::unique_lock lock(state.mutex);
  const KernelState::Setting setting = state.setting;
  lock.unlock();
  if (offset != nullptr)
    std::copy_n(offset, site.shape.dimensions, capture->record_.offset.begin());
  try {
    capture->record_.arguments = DescribeArguments(kernel, state, setting, capture->device_);
    if (!capture->CopyBuffers(queue, setting.arguments)) return nullptr;
  } catch (const Refusal& refusal) {
    capture->record_.refusal = refusal.reason;
  }
  return capture;
}

bool Capture::CopyBuffers(cl_command_queue queue, const std::vector<Argument>& arguments) {
  const uint64_t limit_bytes = std::min<uint64_t>(
      session->board().capture_limit_bytes,
      Info<cl_ulong>(driver.clGetDeviceInfo, device_, CL_DEVICE_GLOBAL_MEM_SIZE) / kMemoryShare);
  held_bytes_ = DescribeBuffers(arguments, limit_bytes, record_.arguments);
  if ((all_held_bytes += held_bytes_) > limit_bytes) return false;
  cl_int status = CL_SUCCESS;
  reading_queue_.reset(driver.clCreateCommandQueue(context_, device_, 0, &status));
  Require(status);
  for (size_t k = 0; k < arguments.size(); ++k) {
    const ArgumentRecord& argument = record_.arguments[k];
    if (argument.kind != ArgumentRecord::Kind::kBuffer) continue;
    Owned<cl_mem> copy(
        driver.clCreateBuffer(context_, CL_MEM_READ_WRITE, argument.size_bytes, nullptr, &status));
    Require(status);
    cl_event done = nullptr;
    Require(driver.clEnqueueCopyBuffer(queue, BufferOf(arguments[k]), copy.get(), 0, 0,
                                       argument.size_bytes, after_.count, after_.events, &done));
    copies_.push_back({k, std::move(copy), Owned<cl_event>(done)});
    if (launch_after_.empty()) launch_after_.assign(after_.events, after_.events + after_.count);
    launch_after_.push_back(done);
  }
  return true;
}

WaitList Capture::launch_after() const {
  if (launch_after_.empty()) return after_;
  return {static_cast<cl_uint>(launch_after_.size()), launch_after_.data()};
}

void Capture::Keep(std::unique_ptr<Capture> capture) {
  if (!capture->record_.refusal.empty() || capture->copies_.empty()) return capture->Publish();
  const std::scoped_lock lock(Kept().mutex);
  Kept().captures.push_back(std::move(capture));
  ++kept_count;
}

void Capture::SaveFinished(MayBlock may_block) {
  if (kept_count == 0) return;
  // The driver is never called under the lock: its callbacks may be launching.
  std::vector<std::unique_ptr<Capture>> captures;
  {
    const std::scoped_lock lock(Kept().mutex);
    captures.swap(Kept().captures);
    kept_count = 0;
  }
  for (std::unique_ptr<Capture>& capture : captures) {
    const auto under_way = [](const Copy& copy) { return StatusOf(copy.done.get()) > CL_COMPLETE; };
    const auto failed = [](const Copy& copy) { return StatusOf(copy.done.get()) < CL_COMPLETE; };
    if (std::ranges::any_of(capture->copies_, under_way)) {
      Keep(std::move(capture));
      continue;
    }
    if (std::ranges::any_of(capture->copies_, failed)) continue;
    try {
      if (!capture->SaveBuffers(may_block)) {
        Keep(std::move(capture));
        continue;
      }
    } catch (const Refusal& refusal) {
      capture->record_.refusal = refusal.reason;
    }
    capture->Publish();
  }
}

bool Capture::SaveBuffers(MayBlock may_block) {
  if (piece_ == nullptr) piece_ = std::make_unique_for_overwrite<Piece>();
  for (Copy& copy : copies_) {
    const uint64_t size_bytes = record_.arguments[copy.argument].size_bytes;
    while (copy.saved_bytes < size_bytes) {
      const size_t length = std::min<uint64_t>(piece_->size(), size_bytes - copy.saved_bytes);
      if (reading_ == nullptr) {
        if (!session->HostLives()) throw Refusal{"`hone` has gone"};
        cl_event read = nullptr;
        Require(driver.clEnqueueReadBuffer(reading_queue_.get(), copy.buffer.get(), CL_FALSE,
                                           copy.saved_bytes, length, piece_->data(), 0, nullptr,
                                           &read));
        reading_.reset(read);
        driver.clFlush(reading_queue_.get());
        if (may_block == MayBlock::kNo && patient_) AwaitBriefly(read);
      }
      if (may_block == MayBlock::kYes) driver.clFinish(reading_queue_.get());
      const cl_int status = StatusOf(reading_.get());
      if (status > CL_COMPLETE) {
        patient_ = false;
        return false;
      }
      reading_.reset();
      Require(status);
      if (!Append(session->BufferPath(site_, copy.argument), piece_->data(), length)) {
        const std::string cause = std::generic_category().message(errno);
        for (const Copy& each : copies_) unlink(session->BufferPath(site_, each.argument).c_str());
        throw Refusal{"its buffers could not be saved: " + cause};
      }
      copy.saved_bytes += length;
    }
  }
  return true;
}

void Capture::Publish() {
  const std::string bytes = Encode(record_);
  Append(session->LaunchPath(site_), bytes.data(), bytes.size());
  site_.stage = Stage::kCaptured;
  session->Ring();
}

}  // namespace hone::layer
