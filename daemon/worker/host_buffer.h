#ifndef HONE_DAEMON_WORKER_HOST_BUFFER_H_
#define HONE_DAEMON_WORKER_HOST_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/worker/output_checker.h"

namespace hone {

// One of a study's buffers in the host's ordinary memory, as an application would have it, with its
// initial contents and the right output. It may be larger than the device could hold.
class HostBuffer {
 public:
  // `position` is its place among the study's buffers.
  HostBuffer(DeviceContext& context, worker::BufferSetup setup, int position);
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  // What a run reads and writes.
  std::byte* data() { return is_output() ? live_.data() : initial_.data(); }

  // As Harness::ContentsOf().
  Contents ContentsOf(bool output) const;

  // Each gives an input its initial contents; an upload may be of the right output instead.
  void Upload(const worker::Upload& upload);
  absl::Status Generate(const Sizes& sizes, uint64_t seed);
  void CopyInitial(const Contents& initial);

  // Returns an `inout` buffer to its initial contents.
  void Restore();
  // As DeviceBuffer::RunReference().
  void RunReference(const worker::RunReference& request, worker::Reply& reply);
  // If this is an output, adds its error to the reply, or sets WRONG_RESULT there.
  void CheckOutput(worker::Reply& reply);

 private:
  const v1::Buffer& layout() const { return setup_.buffer(); }
  bool is_output() const { return layout().role() != v1::BUFFER_ROLE_IN; }
  runtime::Difference Compare(const runtime::Tolerance& tolerance, worker::Decoy decoy);

  DeviceContext& context_;
  worker::BufferSetup setup_;
  std::vector<std::byte> initial_, live_, want_;
  std::optional<OutputChecker> checker_;  // Of an output.
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HOST_BUFFER_H_
