#include "client/layer/capture.h"

#include <algorithm>
#include <system_error>

#include "client/layer/buffers.h"
#include "client/layer/queues.h"

namespace hone::layer {
namespace {

constexpr size_t kPieceBytes = 8 << 20;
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

}  // namespace

Capture::Capture(Site& site, cl_command_queue queue, WaitList after)
    : site_(site),
      context_(Info<cl_context>(driver.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
      device_(DeviceOf(queue)),
      after_(after) {}

Capture::~Capture() {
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
  for (size_t k = 0; k < arguments.size(); ++k) {
    const ArgumentRecord& argument = record_.arguments[k];
    if (argument.kind != ArgumentRecord::Kind::kBuffer) continue;
    cl_int status = CL_SUCCESS;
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

void Capture::SaveFinished() {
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
    } else if (std::ranges::none_of(capture->copies_, failed) && session->HostLives()) {
      try {
        capture->SaveBuffers();
      } catch (const Refusal& refusal) {
        capture->record_.refusal = refusal.reason;
      }
      capture->Publish();
    }
  }
}

void Capture::SaveBuffers() {
  cl_int status = CL_SUCCESS;
  const Owned<cl_command_queue> queue(driver.clCreateCommandQueue(context_, device_, 0, &status));
  Require(status);
  std::vector<char> piece(std::min<uint64_t>(kPieceBytes, held_bytes_));
  for (const Copy& copy : copies_) {
    const uint64_t size_bytes = record_.arguments[copy.argument].size_bytes;
    for (uint64_t at = 0; at < size_bytes; at += piece.size()) {
      const size_t length = std::min<uint64_t>(piece.size(), size_bytes - at);
      Require(driver.clEnqueueReadBuffer(queue.get(), copy.buffer.get(), CL_TRUE, at, length,
                                         piece.data(), 0, nullptr, nullptr));
      if (Append(session->BufferPath(site_, copy.argument), piece.data(), length)) continue;
      const std::string cause = std::generic_category().message(errno);
      for (const Copy& each : copies_) unlink(session->BufferPath(site_, each.argument).c_str());
      throw Refusal{"its buffers could not be saved: " + cause};
    }
  }
}

void Capture::Publish() {
  const std::string bytes = Encode(record_);
  Append(session->LaunchPath(site_), bytes.data(), bytes.size());
  site_.stage = Stage::kCaptured;
  session->Ring();
}

}  // namespace hone::layer
