#ifndef HONE_DAEMON_WORKER_HOST_BUFFER_H_
#define HONE_DAEMON_WORKER_HOST_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "daemon/worker/judge.h"

namespace hone {

// One of a study's buffers in the host's ordinary memory, as an application would have it, with its
// initial contents and the right output. It may be larger than the device could hold.
class HostBuffer {
 public:
  HostBuffer(const Context& context, Inspector& inspector, worker::BufferSetup setup);

  // What a run reads and writes.
  std::byte* data() { return is_output() ? live_.data() : initial_.data(); }

  // Each gives an input its initial contents; an upload may be of the right output instead.
  void Upload(const worker::Upload& upload);
  absl::Status Generate(const Sizes& sizes, uint64_t seed);
  void CopyInitial(const Contents& initial);

  // Returns an `inout` buffer to its initial contents.
  void Restore();
  // Takes what a run has left as the right output, unless that was uploaded.
  void Adopt();
  // If this is an output, adds its error to the reply, or sets WRONG_RESULT there.
  void CheckOutput(worker::Reply& reply);

 private:
  const v1::Buffer& layout() const { return setup_.buffer(); }
  bool is_output() const { return layout().role() != v1::BUFFER_ROLE_IN; }
  Difference Compare();

  const Context& context_;
  Inspector& inspector_;
  worker::BufferSetup setup_;
  std::vector<std::byte> initial_, live_, want_;
  Tolerance tolerance_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HOST_BUFFER_H_
