#ifndef HONE_CLIENT_CPP_QUEUE_CACHE_H_
#define HONE_CLIENT_CPP_QUEUE_CACHE_H_

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/plan_runner.h"

namespace hone::library {

// One of the application's queues, with the scratch that all runs on it share. Queues share none,
// so a run never waits for another queue.
struct BorrowedQueue {
  BorrowedQueue(runtime::Device& owner, void* handle, std::unique_ptr<runtime::Queue> borrowed)
      : device(owner), native(handle), queue(std::move(borrowed)), scratch(owner, *queue) {}

  // Recorded runs may be replayed on any queue at any time, so each recording has its own scratch.
  runtime::Scratch& ScratchFor(uint64_t recording) {
    if (std::exchange(last_recording, recording) != recording)
      recorded_scratch.emplace(device, *queue);
    return recording == 0 ? scratch : recorded_scratch.value();
  }

  runtime::Device& device;
  void* const native;
  const std::unique_ptr<runtime::Queue> queue;

  // Held while a run is enqueued, so that two runs' launches do not interleave. Guards the rest.
  std::mutex mutex;
  runtime::Scratch scratch;
  // On an out-of-order queue, the last command that may use the scratch.
  runtime::Event scratch_free;
  uint64_t last_recording = 0;
  std::optional<runtime::Scratch> recorded_scratch;
};

// The queues used last. Safe from any thread.
class QueueCache {
 public:
  // `device` must outlive it.
  explicit QueueCache(runtime::Device& device) : device_(device) {}

  // Throws Error if the queue is of another context or device.
  std::shared_ptr<BorrowedQueue> Get(void* native);

 private:
  static constexpr size_t kMostQueues = 32;

  runtime::Device& device_;
  std::mutex mutex_;
  std::list<std::shared_ptr<BorrowedQueue>> recent_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_QUEUE_CACHE_H_
