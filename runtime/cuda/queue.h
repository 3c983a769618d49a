#ifndef HONE_RUNTIME_CUDA_QUEUE_H_
#define HONE_RUNTIME_CUDA_QUEUE_H_

#include <memory>
#include <mutex>

#include "runtime/cuda/gate.h"

namespace hone::runtime::cuda {

// What an Event points to: either a command, between two of CUDA's events, or the host's ticket.
struct EventParts {
  std::shared_ptr<OpaqueEvent> start;
  std::shared_ptr<OpaqueEvent> end;
  // Whether the GPU was waiting for the command, so that its time includes the host's.
  bool was_awaited = false;
  std::shared_ptr<Gate> gate;
  uint32_t ticket = 0;
};

inline const EventParts& PartsOf(const Event& event) {
  return *static_cast<const EventParts*>(event.native());
}

class CudaQueue : public Queue {
 public:
  // Without a stream it makes its own, at its first use.
  explicit CudaQueue(SharedContext context, StreamHandle borrowed = nullptr);

  // The stream, for commands that are queued on it directly. The context must be current.
  StreamHandle Stream();

  bool is_in_order() const override { return true; }
  bool is_timed() const override { return true; }
  uint64_t Recording() const override;
  void KeepForRecording(std::shared_ptr<void> object) override;

  void Launch(Kernel& kernel, std::span<const Memory> memory, const CallValues& values,
              const Order& order) override;
  void Write(const Memory& to, size_t offset_bytes, std::span<const std::byte> from,
             const Order& order) override;
  void Read(const Memory& from, size_t offset_bytes, std::span<std::byte> to,
            const Order& order) override;
  void Copy(const Place& from, const Place& to, size_t size_bytes, const Order& order) override;
  void Commit(const Memory& /*memory*/, const Order& order) override { Mark(order); }
  void Mark(const Order& order) override;
  std::shared_ptr<std::byte> MapForWriting(const Memory& memory, size_t size_bytes) override;
  void Flush() override {}
  void Finish() override;

 private:
  template <typename Command>
  void Enqueue(const Order& order, const Command& command);
  StreamHandle OwnStream();
  void CountHeldCommand();
  void Await(const Event& event);
  std::shared_ptr<OpaqueEvent> Record();
  void RequireLive(const char* action) const;

  const SharedContext context_;
  const bool is_borrowed_;
  std::mutex mutex_;  // Keeps a command together with its events, and guards the rest.
  std::shared_ptr<OpaqueStream> stream_;
  // The last ticket that the stream has been held for, and the commands queued since.
  EventParts hold_;
  int held_count_ = 0;
  std::shared_ptr<OpaqueEvent> last_end_;  // Null unless nothing has been queued after it.
};

// Releases what the graphs that have been destroyed were keeping. The driver tells of that in a
// callback, which may not call CUDA.
void ReleaseWhatGraphsKept();

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_QUEUE_H_
