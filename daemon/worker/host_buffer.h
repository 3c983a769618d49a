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
  HostBuffer(DeviceContext& context, worker::BufferSetup setup);
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  // What a run reads and writes.
  std::byte* data() { return is_output() ? versions_.got.data() : versions_.initial.data(); }
  OutputChecker::Access access() { return OutputChecker::OnHost(context_, layout(), versions_); }

  // Each gives an input its initial contents; an upload may be of the right output instead.
  void Upload(const worker::Upload& upload);
  absl::Status Generate(const Sizes& sizes, uint64_t seed);
  void CopyInitial(const Contents& initial);

  // Returns an `inout` buffer to its initial contents.
  void Restore();
  // As DeviceBuffer::KeepRightOutput().
  void KeepRightOutput();

 private:
  const v1::Buffer& layout() const { return setup_.buffer(); }
  bool is_output() const { return layout().role() != v1::BUFFER_ROLE_IN; }

  DeviceContext& context_;
  worker::BufferSetup setup_;
  HostVersions versions_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HOST_BUFFER_H_
