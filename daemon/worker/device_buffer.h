#ifndef HONE_DAEMON_WORKER_DEVICE_BUFFER_H_
#define HONE_DAEMON_WORKER_DEVICE_BUFFER_H_

#include <cstdint>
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
  // `position` is its place among the study's buffers.
  DeviceBuffer(DeviceContext& context, worker::BufferSetup setup, int position);
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  const v1::Buffer& layout() const { return setup_.buffer(); }
  GuardedBuffer& live() { return live_; }
  // As Harness::ContentsOf().
  Contents ContentsOf(bool output) {
    return DeviceContents(context_, output ? live_.data() : initial_);
  }

  void Upload(const worker::Upload& upload);
  absl::Status Generate(const Sizes& sizes, uint64_t seed);

  // Takes what kernels have left as the right output, unless that was uploaded, and leaves them the
  // previous right output, as an application's earlier call would. See
  // OutputChecker::RunReference().
  void RunReference(const worker::RunReference& request, worker::Reply& reply);

  // Queues the return of an input to its initial contents.
  void Restore();
  // Queues that, the writing of the guards and, given a round, the poisoning of an output.
  void PrepareForCheck(uint64_t seed, std::optional<int> poison_round);

  // Throws an INPUT_MODIFIED fault if this is an `in` buffer and has changed.
  void CheckUnmodified();
  // If this is an output, adds its error to the reply, or sets WRONG_RESULT there.
  void CheckOutput(worker::Reply& reply);
  bool OriginalsIntact() { return Checksum() == checksum_; }

 private:
  bool is_input() const { return static_cast<bool>(initial_); }
  bool is_output() const { return static_cast<bool>(want_); }
  uint64_t Checksum();

  DeviceContext& context_;
  worker::BufferSetup setup_;
  GuardedBuffer live_;
  runtime::Memory initial_;
  runtime::Memory want_;
  bool has_right_output_ = false;
  std::optional<OutputChecker> checker_;  // Of an output.
  uint64_t checksum_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DEVICE_BUFFER_H_
