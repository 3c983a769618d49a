#include "runtime/cuda/queue.h"

#include <vector>

#include "runtime/cuda/kernel.h"
#include "runtime/cuda/launch_checks.h"

namespace hone::runtime::cuda {
namespace {

// The driver's queue holds about a thousand commands, and a call blocks when it is full.
constexpr int kMostHeldCommands = 200;

using Kept = std::shared_ptr<void>;

struct Unkept {
  std::mutex mutex;
  std::vector<std::unique_ptr<Kept>> objects;
};

Unkept& AllUnkept() {
  static Unkept& unkept = *new Unkept;
  return unkept;
}

void Unkeep(void* object) {
  const std::scoped_lock lock(AllUnkept().mutex);
  AllUnkept().objects.emplace_back(static_cast<Kept*>(object));
}

}  // namespace

void ReleaseWhatGraphsKept() {
  std::vector<std::unique_ptr<Kept>> objects;  // They are destroyed outside the lock.
  const std::scoped_lock lock(AllUnkept().mutex);
  objects.swap(AllUnkept().objects);
}

CudaQueue::CudaQueue(SharedContext context, StreamHandle borrowed)
    : context_(std::move(context)),
      is_borrowed_(borrowed != nullptr),
      stream_(std::shared_ptr<void>(), borrowed) {}

StreamHandle CudaQueue::OwnStream() {
  if (stream_ == nullptr) {
    constexpr unsigned kApartFromTheDefaultStream = 1;
    StreamHandle made = nullptr;
    HONE_CUDA(cuStreamCreate, &made, kApartFromTheDefaultStream);
    stream_ = context_->Own(made, Api().cuStreamDestroy);
  }
  return stream_.get();
}

// Lets a held stream go before its queue is full.
void CudaQueue::CountHeldCommand() {
  if (hold_.gate != nullptr && ++held_count_ > kMostHeldCommands) hold_.gate->Admit(hold_.ticket);
}

StreamHandle CudaQueue::Stream() {
  const std::scoped_lock lock(mutex_);
  last_end_ = nullptr;
  CountHeldCommand();
  return OwnStream();
}

uint64_t CudaQueue::Recording() const {
  if (!is_borrowed_) return 0;
  const Context::Scope scope(*context_);
  int status = 0;
  uint64_t id = 0;
  HONE_CUDA(cuStreamGetCaptureInfo, stream_.get(), &status, &id, nullptr, nullptr, nullptr);
  return status == 0 ? 0 : id + 1;
}

void CudaQueue::KeepForRecording(std::shared_ptr<void> object) {
  constexpr unsigned kNoDestructorSync = 1, kMovesTheReference = 1;
  const Context::Scope scope(*context_);
  int status = 0;
  GraphHandle graph = nullptr;
  HONE_CUDA(cuStreamGetCaptureInfo, stream_.get(), &status, nullptr, &graph, nullptr, nullptr);
  auto kept = std::make_unique<Kept>(std::move(object));
  UserObjectHandle user_object = nullptr;
  HONE_CUDA(cuUserObjectCreate, &user_object, kept.get(), Unkeep, 1, kNoDestructorSync);
  std::ignore = kept.release();
  HONE_CUDA(cuGraphRetainUserObject, graph, user_object, 1, kMovesTheReference);
}

// The call itself would spoil the capture.
void CudaQueue::RequireLive(const char* action) const {
  if (Recording() != 0)
    RefuseLaunch("Hone cannot ", action, " while the stream is capturing a graph");
}

void CudaQueue::Await(const Event& event) {
  const EventParts& parts = PartsOf(event);
  last_end_ = nullptr;
  if (parts.gate == nullptr) return HONE_CUDA(cuStreamWaitEvent, stream_.get(), parts.end.get(), 0);
  parts.gate->Hold(stream_.get(), parts.ticket);
  hold_ = parts;
  held_count_ = 0;
}

std::shared_ptr<OpaqueEvent> CudaQueue::Record() {
  EventHandle event = nullptr;
  HONE_CUDA(cuEventCreate, &event, 0);
  std::shared_ptr<OpaqueEvent> owned = context_->Own(event, Api().cuEventDestroy);
  HONE_CUDA(cuEventRecord, event, stream_.get());
  return owned;
}

template <typename Command>
void CudaQueue::Enqueue(const Order& order, const Command& command) {
  const Context::Scope scope(*context_);
  const std::scoped_lock lock(mutex_);
  StreamHandle stream = OwnStream();
  for (const Event& event : order.after) Await(event);
  CountHeldCommand();
  const bool is_held = hold_.gate != nullptr && !hold_.gate->HasAdmitted(hold_.ticket);
  std::shared_ptr<OpaqueEvent> start = std::exchange(last_end_, nullptr);
  // Each event takes the GPU a moment, so commands that will run back to back share one.
  if (order.done != nullptr && (start == nullptr || !is_held)) start = Record();
  command(stream);
  if (order.done != nullptr) {
    const bool was_awaited =
        is_borrowed_ && Recording() == 0 && Api().cuEventQuery(start.get()) == kSuccess;
    last_end_ = Record();
    *order.done = {std::make_shared<EventParts>(EventParts{start, last_end_, was_awaited})};
  }
  if (order.blocks) HONE_CUDA(cuStreamSynchronize, stream);
}

void CudaQueue::Launch(Kernel& kernel, std::span<const Memory> memory, const CallValues& values,
                       const Order& order) {
  auto& own = static_cast<CudaKernel&>(kernel);
  if (own.fills_variables()) RequireLive("fill a symbol, which all of a plan's runs share,");
  Enqueue(order, [&](StreamHandle stream) { own.Launch(stream, memory, values); });
}

void CudaQueue::Write(const Memory& to, size_t offset_bytes, std::span<const std::byte> from,
                      const Order& order) {
  Enqueue(order, [&](StreamHandle stream) {
    HONE_CUDA(cuMemcpyHtoDAsync, AddressOf(to) + offset_bytes, from.data(), from.size(), stream);
  });
}

void CudaQueue::Read(const Memory& from, size_t offset_bytes, std::span<std::byte> to,
                     const Order& order) {
  RequireLive("read a count, as this plan's preparation does,");
  Enqueue(order, [&](StreamHandle stream) {
    HONE_CUDA(cuMemcpyDtoHAsync, to.data(), AddressOf(from) + offset_bytes, to.size(), stream);
  });
}

void CudaQueue::Copy(const Place& from, const Place& to, size_t size_bytes, const Order& order) {
  Enqueue(order, [&](StreamHandle stream) {
    HONE_CUDA(cuMemcpyDtoDAsync, AddressOf(to.memory) + to.offset_bytes,
              AddressOf(from.memory) + from.offset_bytes, size_bytes, stream);
  });
}

void CudaQueue::Mark(const Order& order) {
  Enqueue(order, [](StreamHandle /*stream*/) {});
}

std::shared_ptr<std::byte> CudaQueue::MapForWriting(const Memory& memory, size_t size_bytes) {
  Finish();
  const std::shared_ptr<std::byte> staging = context_->AllocatePinned(size_bytes);
  return {staging.get(), [this, staging, memory, size_bytes](std::byte* start) {
            try {
              Write(memory, 0, {start, size_bytes}, {.blocks = true});
            } catch (const DeviceError&) {
              // The next command meets the same failure.
            }
          }};
}

void CudaQueue::Finish() {
  RequireLive("wait for the stream");
  const Context::Scope scope(*context_);
  HONE_CUDA(cuStreamSynchronize, Stream());
}

}  // namespace hone::runtime::cuda
