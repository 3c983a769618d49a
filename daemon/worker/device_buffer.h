#ifndef HONE_DAEMON_WORKER_DEVICE_BUFFER_H_
#define HONE_DAEMON_WORKER_DEVICE_BUFFER_H_

#include <cstdint>
#include <future>
#include <optional>

#include "absl/status/status.h"
#include "core/workload/scope.h"
#include "daemon/worker/device_context.h"
#include "daemon/worker/guarded_buffer.h"
#include "daemon/worker/output_checker.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// One of a study's buffers on the device: the copy that kernels get, and the originals that are
// kept from them, its initial contents and the right output.
class DeviceBuffer {
 public:
  DeviceBuffer(DeviceContext& context, worker::BufferSetup setup);
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  const v1::Buffer& layout() const { return setup_.buffer(); }
  // What kernels get in a sample, and after PrepareForCheck() in that check.
  const runtime::Memory& timed() const { return image_ ? image_ : live_.data(); }
  const runtime::Memory& checked() const { return shifted_ ? shifted_->data() : timed(); }
  OutputChecker::Access access();
  void Upload(const worker::Upload& upload);
  absl::Status Generate(const Sizes& sizes, uint64_t seed);

  // Takes what kernels have left as the right output, unless that was uploaded, and leaves them the
  // previous right output, as an application's earlier call would.
  void KeepRightOutput();

  // Queues the return of an input to its initial contents.
  void Restore();
  // Queues that, the writing of the guards and, given a round, the poisoning of an output. The data
  // will start at the element `offset`.
  void PrepareForCheck(uint64_t seed, std::optional<int> poison_round, int64_t offset);
  // Queues the taking of what the check's kernels have left.
  void EndCheck();
  // Throws an OUT_OF_BOUNDS fault if a guard has changed.
  void CheckGuards() const { (shifted_ ? *shifted_ : live_).CheckGuards(); }

  // Queues a check. Getting its result throws an INPUT_MODIFIED fault if this is an `in` buffer and
  // has changed.
  [[nodiscard]] std::future<void> CheckUnmodified();
  // Does the same after a sample, if no later check could restore this buffer.
  void EndSample() {
    if (is_only_copy_) CheckUnmodified().get();
  }
  // Whether they are as KeepRightOutput() has left them.
  bool OriginalsIntact() { return Checksum().get() == checksum_.get(); }

 private:
  bool is_input() const { return static_cast<bool>(initial_); }
  bool is_output() const { return static_cast<bool>(want_); }
  std::future<uint64_t> Checksum();

  DeviceContext& context_;
  worker::BufferSetup setup_;
  GuardedBuffer live_;
  // Checks compare `live_`. Kernels get a copy of it, if they need an image or an offset.
  runtime::Memory image_;
  std::optional<GuardedBuffer> shifted_;
  runtime::Memory initial_;
  runtime::Memory want_;
  bool has_right_output_ = false;
  std::shared_future<uint64_t> checksum_;
  // On a CPU, a large `in` buffer is its own original, so that the host's memory holds it once. A
  // checksum then shows a change, after which the worker is replaced.
  bool is_only_copy_ = false;
  std::optional<uint32_t> input_checksum_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DEVICE_BUFFER_H_
